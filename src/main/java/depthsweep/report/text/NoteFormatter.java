package depthsweep.report.text;

import static depthsweep.common.NumberFormats.formatDepths;
import static depthsweep.common.NumberFormats.formatFixed;

import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.FidelityResult.FidelityWarning;
import depthsweep.samplelog.entry.FidelityResult.WarningCode;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.series.CellWarning;
import depthsweep.series.Note;
import java.util.List;

/** The wording of faults, cell warnings, fidelity warnings and series notes. */
public final class NoteFormatter {
    private static final String RESUME_HINT = "; continue with depthsweep resume.";

    private NoteFormatter() {}

    /** Returns a lowercase clause without final punctuation. */
    public static String describe(Fault fault) {
        return switch (fault) {
            case REQUEST_FAILED -> "the server rejected the request or was unreachable";
            case SERVER_BUSY -> "the server was busy or still loading";
            case CONTEXT_OVERFLOW -> "the prompt did not fit the context";
            case STREAM_ERROR -> "the stream contained an error";
            case STREAM_BROKEN -> "the stream ended prematurely";
            case STALLED -> "the stream stalled";
            case NO_COUNTS -> "the server reported no token counts";
            case TRUNCATED -> "the server truncated the prompt";
            case WRONG_SIZE -> "the prompt token count differed from the requested size by more than 1%";
            case CACHE_LOST -> "the prefix was not served from the cache";
            case UNEXPECTED_HIT -> "new prompt tokens were unexpectedly served from a cache";
            case HIDDEN_TOKENS -> "the server omitted generated tokens from the stream";
            case TOO_FEW_TOKENS -> "the server generated fewer than half of the --tg tokens";
            case ONE_CHUNK -> "all tokens arrived in one chunk";
            case TOO_FEW_CHUNKS -> "the chunks were too few or too close together to time";
            case NO_PREFILL_TIME -> "request overhead made the prefill time uncertain by more than 5%";
            case CLOCK_CONFLICT -> "the server's reported times conflicted with the client's";
            case COUNT_CONFLICT -> "the server reported fewer tokens than it sent chunks";
            case PARTIAL_HIT -> "the server reprocessed an unreported number of prefix tokens";
        };
    }

    public static String format(CellWarning warning) {
        return switch (warning) {
            case CellWarning.InvalidRuns(var fault, var allRuns) ->
                (allRuns ? "No value: " : "Some runs are excluded: ") + describe(fault) + ".";
            case CellWarning.Retried(var fault) -> "Measured again after " + describe(fault) + ".";
            case CellWarning.Rechecked() ->
                "Measured again: the first prefill time suggested a cache miss or an unexpected hit.";
            case CellWarning.PartialCacheHit() ->
                "Partial cache hit: t/s accounts for the reprocessed prefix tokens, and the latencies include them.";
            case CellWarning.DerivedPrefill(var available) ->
                available
                        ? "Derived: the sum of the prefill times of the requests that filled this prefix."
                        : "No value: part of the prefix has no stall-free prefill time. Use --no-cache to measure it.";
            case CellWarning.Stall(var replaced) ->
                replaced
                        ? "One run stalled, possibly from other load or a first-run compile, and was measured again."
                        : "Stalls recur, so they are included in the mean.";
            case CellWarning.SlowRun() -> "The mean includes a run that paused or was much slower than another.";
            case CellWarning.NoPeak() ->
                "No peak: chunk delivery was delayed, and the server reports only the total decode time.";
            case CellWarning.NoTotal() ->
                "No total: the end time or the processed token count of the last prefill is unknown.";
            case CellWarning.QueuedRequests() ->
                "Requests queued: one started generating only after another had finished.";
            case CellWarning.RepetitiveOutput() -> "The output loops, which inflates speculative decoding speed.";
            case CellWarning.DegenerateOutput(var outputClass) ->
                "The output is " + describe(outputClass) + " here, but not at a smaller depth.";
        };
    }

    private static String describe(OutputStats.OutputClass outputClass) {
        return switch (outputClass) {
            case ONE_TOKEN -> "one repeated token";
            case INVALID_TEXT -> "invalid text";
            case EMPTY -> "empty";
            case NORMAL, LOOPING -> "a loop";
        };
    }

    public static String format(FidelityWarning warning) {
        String text = switch (warning.code()) {
            case NO_LOGPROBS -> "No KL or top-1 value: the server returns no logprobs";
            case NONCE -> "No KL or top-1 value: the cache cannot be cleared, so the text starts with a unique nonce";
            case COLD -> "No KL or top-1 value: without the prefix cache, each position would cost a whole prefill";
            case REPLY_OPENINGS -> "Chat-only server: KL and top-1 use a reply's first token, which may vary little";
            case NO_TEMPLATE -> "The server does not expose its chat template, so the recall questions are plain text";
            case UNABLE -> "Recall was skipped: the model is unable to do the recall task even at the first depth";
            case STILL_REASONING -> "Recall excludes questions on which the model hit the token limit while reasoning";
            case DISTANCE_FAILED -> "No KL or top-1 value: a request failed";
            case RECALL_FAILED -> "No recall value: a request failed";
            case GAVE_UP -> "Fidelity requests that failed at two consecutive depths were not sent again";
        };
        return text + (warning.detail() == null ? "" : " (" + warning.detail() + ")") + "."
                + (warning.code() == WarningCode.NONCE ? " To avoid it, put the server's command after --." : "");
    }

    public static String format(Note note) {
        return switch (note) {
            case Note.Text(var text) -> text;
            case Note.InferredCacheUse(var fromTiming, var flag) ->
                "The server reports no cached-token count, so cache use was inferred from "
                        + (fromTiming ? "timing." : "its metrics.")
                        + (flag == null ? "" : " To enable the count: " + flag + ".");
            case Note.NoPrefixCache() -> "No working prefix cache was detected, so every prompt was measured cold.";
            case Note.ContextLimit(var depth, var contextSize) ->
                "The curve ends at " + formatDepth(depth) + ", the last requested depth that fits a context of "
                        + contextSize + " tokens.";
            case Note.SnapshotsDisabled() -> "No snapshot was restored: --fidelity requires a freshly computed cache.";
            case Note.SnapshotsRestored(var depths) ->
                "The cache was restored from a snapshot at " + formatDepths(depths)
                        + ". Cold metrics are not derived from a restored cache.";
            case Note.OverheadIncluded() -> "With --latency-mode none, est_ppt and pp include the request overhead.";
            case Note.ServerTimed(var probeCount) ->
                "In " + probeCount + " of the probes, tokens arrived in bursts, so tg uses the server's own clock.";
            case Note.Drift(var depth, var change) ->
                "Drift: measured again at the end, tg at " + formatDepth(depth) + " was "
                        + formatFixed(Math.abs(change) * 100, 1)
                        + (change < 0 ? "% slower, possibly from heat or other load. Try --cool-down." : "% faster.");
            case Note.Unfinished(var started) -> (started ? "Unfinished" : "Not run") + RESUME_HINT;
            case Note.Ended end -> formatEnd(end);
            case Note.FidelityNeedsSingleClient() -> "Fidelity requires a single client: add 1 to --concurrency.";
            case Note.Fidelity(var warning, var depths) ->
                (depths.isEmpty() ? "" : "At " + formatDepths(depths) + ": ") + format(warning);
            case Note.Cells(var warning, var depths) -> "At " + formatDepths(depths) + ": " + format(warning);
        };
    }

    private static String formatEnd(Note.Ended end) {
        String location = end.depth() == null ? "" : " at " + formatDepth(end.depth());
        String reason = end.reason() == null ? "." : ": " + end.reason();
        return switch (end.outcome()) {
            case COMPLETE -> "Complete.";
            case CONTEXT_FULL -> "The sweep ends" + location + ", where the context was full" + reason;
            case FAILED -> "Failed" + location + reason;
            case INTERRUPTED -> "Interrupted" + location + RESUME_HINT;
        };
    }

    private static String formatDepth(int depth) {
        return formatDepths(List.of(depth));
    }
}
