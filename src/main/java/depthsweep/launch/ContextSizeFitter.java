package depthsweep.launch;

import static depthsweep.common.NumberFormats.formatTokens;
import static depthsweep.server.startup.LaunchProfile.CONTEXT_STEP;
import static java.util.Objects.requireNonNullElse;

import depthsweep.server.startup.LaunchProfile.Trait;
import depthsweep.server.startup.StartupLog;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses the context size of each launch attempt, until one fits both the model and the memory. */
final class ContextSizeFitter {
    /** Used if the log does not state the deficit. Each attempt costs a model load, and each reduction loses depth. */
    private static final double DEFAULT_SHRINK_FACTOR = 0.75;

    private static final int MAX_GRADUAL_STEPS = 5;
    private static final double SAFETY_FACTOR = 0.98;

    private record MemoryDeficit(int context, double mib) {}

    private final int minContext;
    private @Nullable Integer contextOverride;
    private @Nullable MemoryDeficit previousDeficit;
    private @Nullable String warning;
    private int requestedContext;
    private int stepCount;
    private boolean weightsNeverFit;

    ContextSizeFitter(int minContextPerSlot) {
        minContext = Math.ceilDiv(Math.max(1, minContextPerSlot), CONTEXT_STEP) * CONTEXT_STEP;
    }

    /** The context size per slot for the next attempt; null while the requested size applies. */
    @Nullable
    Integer getContextOverride() {
        return contextOverride;
    }

    List<String> getWarnings() {
        return warning == null ? List.of() : List.of(warning);
    }

    /** Inspects a running or exited attempt. If another context size is needed, adopts it and returns the reason. */
    Optional<String> adjustContext(ServerCommand command, StartupLog log, boolean diedOutOfMemory) {
        if (!command.profile.traits.contains(Trait.REPORTS_CONTEXT_LIMITS)) {
            return Optional.empty();
        }
        Optional<Integer> cap = command.findContextCap(log);
        if (cap.isPresent()) {
            contextOverride = cap.get();
            requestedContext = Math.min(requestedContext, cap.get());
            return Optional.of("Restarting with the model's maximum context size, " + formatTokens(cap.get()) + ".");
        }
        int context = command.getContextPerSlot(log);
        boolean failed = log.maxFittingContext != null
                || (diedOutOfMemory && command.profile.traits.contains(Trait.ALLOCATES_WHOLE_CONTEXT));
        boolean memoryTight = !weightsNeverFit && (log.movesLayersOffGpu() || log.lacksSystemMemory);
        if (!command.canShrinkContext() || !(failed || memoryTight)) {
            return Optional.empty();
        }
        if (context > minContext) {
            requestedContext = Math.max(requestedContext, context);
            int reducedContext = computeReducedContext(context, log);
            contextOverride = reducedContext;
            warning = "At a context of " + formatTokens(requestedContext) + " tokens the server "
                    + (log.movesLayersOffGpu() ? "would move layers off the GPU" : "does not fit in memory")
                    + ", so it runs with " + formatTokens(reducedContext) + ".";
            return Optional.of(warning);
        }
        if (failed || requestedContext == 0) {
            return Optional.empty();
        }
        // The weights alone exceed the memory, so a smaller context would lose depths for no benefit.
        weightsNeverFit = true;
        contextOverride = requestedContext;
        warning = null;
        return Optional.of("No context size fits in memory; reverting to " + formatTokens(requestedContext) + ".");
    }

    private int computeReducedContext(int context, StartupLog log) {
        stepCount++;
        Integer reportedContext = log.maxFittingContext;
        Double deficitMib = log.deficitMib;
        double mibPerToken = deficitMib == null ? 0 : estimateMibPerToken(new MemoryDeficit(context, deficitMib), log);
        double estimate;
        if (reportedContext != null) {
            estimate = reportedContext;
        } else if (deficitMib != null && mibPerToken > 0 && stepCount <= MAX_GRADUAL_STEPS && !weightsNeverFit) {
            estimate = (context - deficitMib / mibPerToken) * SAFETY_FACTOR;
        } else {
            estimate = context * (stepCount <= MAX_GRADUAL_STEPS ? DEFAULT_SHRINK_FACTOR : 0.5);
        }
        int cappedEstimate = (int) Math.min(estimate, context - 1);
        return Math.max(minContext, cappedEstimate - cappedEstimate % CONTEXT_STEP);
    }

    /** The slope between two attempts if available; otherwise assumes buffers proportional to the context size. */
    private double estimateMibPerToken(MemoryDeficit current, StartupLog log) {
        MemoryDeficit previous = previousDeficit;
        previousDeficit = current;
        if (previous != null && previous.context() > current.context() && previous.mib() > current.mib()) {
            return (previous.mib() - current.mib()) / (previous.context() - current.context());
        }
        return (requireNonNullElse(log.getKvMib(), 0.0) + requireNonNullElse(log.getComputeMib(), 0.0))
                / current.context();
    }
}
