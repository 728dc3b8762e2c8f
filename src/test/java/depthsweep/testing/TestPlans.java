package depthsweep.testing;

import depthsweep.plan.Plan;
import depthsweep.plan.parse.OptionKey;
import depthsweep.plan.parse.OptionSet;
import depthsweep.plan.parse.OptionValue;
import depthsweep.plan.parse.PlanBuilder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Plans for tests, built as the command line builds them. */
public final class TestPlans {
    private TestPlans() {}

    public static Plan of(Map<OptionKey, String> values, String... command) {
        var options = new OptionSet();
        values.forEach((key, value) -> options.set(key, new OptionValue(List.of(value), key.getId(), Path.of(""))));
        if (command.length > 0) {
            options.setCommand(new OptionValue(List.of(command), "command", Path.of("")));
        }
        return PlanBuilder.build(options, null);
    }
}
