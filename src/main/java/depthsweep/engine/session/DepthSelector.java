package depthsweep.engine.session;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.MessageSink;
import depthsweep.common.NumberFormats;
import depthsweep.common.UserException;
import depthsweep.plan.Depth;
import depthsweep.plan.Settings;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.server.dialect.Dialects;
import java.util.ArrayList;
import java.util.List;

/** Selects the requested depths that fit in a server's context. */
final class DepthSelector {
    private DepthSelector() {}

    /** Truncates a depth range, with a notice. Rejects an explicitly listed depth that does not fit. */
    static List<Integer> selectDepths(Settings settings, ServerInfo server, MessageSink messages) {
        int contextSize = requireNonNullElse(server.contextSize(), Integer.MAX_VALUE);
        List<Integer> depths = new ArrayList<>();
        for (Depth depth : settings.grid().depths()) {
            int requiredSize = settings.computeContextSize(depth.tokens());
            if (requiredSize <= contextSize) {
                depths.add(depth.tokens());
            } else if (!depth.inRange() || depths.isEmpty()) {
                String hint = Dialects.get(server.dialect()).formatContextHint(requiredSize);
                throw new UserException("Depth " + NumberFormats.formatTokens(depth.tokens()) + " needs a context of "
                        + requiredSize + " tokens with its probe, and the server has " + contextSize + " per slot. "
                        + hint + ", or lower --depth.");
            }
        }
        if (depths.size() < settings.grid().depths().size()) {
            messages.print("The range ends at depth " + NumberFormats.formatTokens(depths.getLast())
                    + ", the last of its depths that fits the server's context of " + contextSize + " tokens.");
        }
        return depths;
    }
}
