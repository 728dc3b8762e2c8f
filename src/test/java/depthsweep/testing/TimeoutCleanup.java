package depthsweep.testing;

import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Kills the child processes that were started during a test that timed out. Registered as a service. */
public final class TimeoutCleanup implements BeforeEachCallback, AfterTestExecutionCallback {
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(TimeoutCleanup.class);

    @Override
    public void beforeEach(ExtensionContext context) {
        context.getStore(NAMESPACE)
                .put("children", ProcessHandle.current().children().toList());
    }

    @Override
    public void afterTestExecution(ExtensionContext context) {
        if (context.getExecutionException().orElse(null) instanceof TimeoutException
                && context.getStore(NAMESPACE).get("children") instanceof List<?> earlierChildren) {
            ProcessHandle.current()
                    .children()
                    .filter(child -> !earlierChildren.contains(child))
                    .forEach(child -> {
                        child.descendants().forEach(ProcessHandle::destroyForcibly);
                        child.destroyForcibly();
                    });
        }
    }
}
