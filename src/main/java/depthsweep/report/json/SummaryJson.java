package depthsweep.report.json;

import static depthsweep.redact.PathRedactor.removeDirectories;
import static depthsweep.report.SweepVariant.getModelName;

import depthsweep.common.StoredNames;
import depthsweep.metrics.InterTokenLatency;
import depthsweep.metrics.Phase;
import depthsweep.metrics.RequestDetails;
import depthsweep.metrics.RequestMetrics;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.metrics.VariantTotals;
import depthsweep.redact.PathRedactor;
import depthsweep.report.SweepVariant;
import depthsweep.report.text.NoteFormatter;
import depthsweep.samplelog.SampleLog;
import depthsweep.samplelog.entry.GpuState;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.samplelog.entry.TokenCounts;
import depthsweep.samplelog.entry.VariantEnd;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One record per variant, including those that failed or did not run. An empty Optional is written as null. */
public final class SummaryJson {
    private SummaryJson() {}

    public static String render(SweepResult sweep) {
        var records = sweep.getVariants().stream().map(result -> summarizeVariant(sweep, result));
        return JsonWriter.write(records.toList());
    }

    private static Map<String, @Nullable Object> summarizeVariant(SweepResult sweep, VariantResult result) {
        Optional<SessionInfo> session = Optional.ofNullable(result.getSession());
        Optional<ServerInfo> server = session.map(SessionInfo::server);
        Optional<StartupInfo> startup = session.map(SessionInfo::startup);
        Optional<VariantEnd> end = Optional.ofNullable(result.getEnd());
        var totals = new VariantTotals(result);
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("name", result.getName());
        boolean hasModel = session.isPresent() || result.getVariant().model() != null;
        json.put("model", hasModel ? getModelName(result) : null);
        json.put("server", server.map(ServerInfo::describe));
        json.put("command", startup.map(StartupInfo::formatShareableCommand));
        json.put("kv", session.map(SessionInfo::getEffectiveKvType));
        json.put("label", result.getVariant().label());
        json.put("mtp", startup.map(SummaryJson::usesMtp));
        json.put("prefix_caching_enabled", session.map(_ -> !result.isCold()));
        String pendingOutcome = session.isPresent() ? "unfinished" : "not_run";
        json.put("outcome", end.map(VariantEnd::outcome).map(StoredNames::getId).orElse(pendingOutcome));
        json.put("ended_at_depth", end.map(VariantEnd::depth));
        addTotals(totals, json);
        json.put("vram_before", startup.map(StartupInfo::gpuBefore).map(SummaryJson::toGpuJson));
        json.put("vram_ready", session.map(SessionInfo::gpuReady).map(SummaryJson::toGpuJson));
        json.put("vram_after", end.map(VariantEnd::gpuAfter).map(SummaryJson::toGpuJson));
        json.put("net_ready_mib", totals.computeServerVramMib());
        json.put("kv_mib", startup.map(StartupInfo::kvMib));
        json.put("compute_mib", startup.map(StartupInfo::computeMib));
        json.put("props_n_ctx", server.map(ServerInfo::contextSize));
        json.put("total_slots", server.map(ServerInfo::slots));
        json.put("interesting_lines", listNotableLines(result));
        json.put("errors", listErrors(result.getEnd(), totals));
        json.put("notes", new SweepVariant(sweep, result).formatNotes());
        json.put("jsonl", SampleLog.FILE_NAME);
        return json;
    }

    private static boolean usesMtp(StartupInfo startup) {
        return String.join(" ", startup.command()).matches("(?is).* --spec\\S*[ =][^ ]*mtp.*");
    }

    private static List<String> listNotableLines(VariantResult result) {
        return result.getEntries(VariantEnd.class).stream()
                .flatMap(end -> end.notableLines().stream())
                .distinct()
                .map(PathRedactor::removeDirectories)
                .toList();
    }

    private static List<String> listErrors(@Nullable VariantEnd end, VariantTotals totals) {
        List<String> errors = new ArrayList<>();
        if (end != null && end.outcome() == VariantEnd.Outcome.FAILED && end.reason() != null) {
            errors.add(removeDirectories(end.reason()));
        }
        totals.countFaults()
                .forEach((fault, count) -> errors.add(
                        count + (count == 1 ? " request: " : " requests: ") + NoteFormatter.describe(fault)));
        return errors;
    }

    private static void addTotals(VariantTotals totals, Map<String, @Nullable Object> json) {
        json.put("n_ok", totals.countValidProbes());
        json.put("n_total", totals.countProbes());
        json.put("avg_wall_s", totals.computeMean(sample -> RequestDetails.getWallMs(sample) / 1e3));
        json.put("avg_prompt_tps", totals.computeMean(Phase.PREFILL, RequestMetrics::computePrefillRate));
        json.put("avg_predicted_tps", totals.computeMean(Phase.DECODE, RequestMetrics::computeDecodeRate));
        json.put("avg_prompt_ms", totals.computeMean(Phase.PREFILL, RequestMetrics::computeEstPptMs));
        json.put("avg_predicted_ms", totals.computeMean(Phase.DECODE, RequestDetails::computeDecodeMs));
        json.put("avg_tokens_per_joule", totals.computeMean(Phase.DECODE, RequestDetails::computeTokensPerJoule));
        Optional<InterTokenLatency> gaps = Optional.ofNullable(totals.computeTokenLatency());
        json.put("gap_p50_ms", gaps.map(InterTokenLatency::p50Ms));
        json.put("gap_p99_ms", gaps.map(InterTokenLatency::p99Ms));
        json.put("gap_max_ms", gaps.map(InterTokenLatency::maxMs));
        json.put("total_prompt_tokens", sumCounts(totals, TokenCounts::prompt));
        json.put("total_processed_tokens", sumCounts(totals, TokenCounts::processed));
        json.put("total_completion_tokens", sumCounts(totals, TokenCounts::generated));
        Long reasoningTokens = totals.computeSum(sample -> sample.output().reasoningTokens());
        json.put("total_reasoning_tokens", reasoningTokens);
        json.put("total_non_reasoning_tokens", totals.computeSum(RequestDetails::countContentTokens));
        Long drafted = sumCounts(totals, TokenCounts::drafted);
        Long accepted = sumCounts(totals, TokenCounts::accepted);
        json.put("draft_tokens", drafted);
        json.put("accepted_draft_tokens", accepted);
        json.put("draft_accept_rate", RequestDetails.computeAcceptanceRate(drafted, accepted));
    }

    private static @Nullable Long sumCounts(VariantTotals totals, Function<TokenCounts, @Nullable Integer> count) {
        return totals.computeSum(sample -> count.apply(sample.counts()));
    }

    private static Map<String, @Nullable Object> toGpuJson(GpuState state) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put("used_mib", state.usedMib());
        json.put("free_mib", state.freeMib());
        json.put("power_w", state.powerW());
        json.put("temp_c", state.temperatureC());
        return json;
    }
}
