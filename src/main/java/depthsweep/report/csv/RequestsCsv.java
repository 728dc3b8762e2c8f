package depthsweep.report.csv;

import static java.util.stream.Collectors.joining;

import depthsweep.common.StoredNames;
import depthsweep.metrics.InterTokenLatency;
import depthsweep.metrics.RequestDetails;
import depthsweep.metrics.RequestMetrics;
import depthsweep.metrics.SweepResult;
import depthsweep.redact.PathRedactor;
import depthsweep.report.ReportOptions;
import depthsweep.samplelog.entry.Fault;
import depthsweep.samplelog.entry.HardwareMetrics;
import depthsweep.samplelog.entry.OutputStats;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.TokenCounts;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One row per request, including invalid ones. A metric that a fault invalidates is empty. */
public final class RequestsCsv {
    private record Row(
            String variant,
            @Nullable Integer context,
            @Nullable Long seed,
            Sample sample,
            @Nullable InterTokenLatency latency) {}

    private record Column(String heading, Function<Row, @Nullable Object> value) {}

    private static final List<Column> COLUMNS = List.of(
            new Column("case", Row::variant),
            ofSample("role", s -> StoredNames.getId(s.role())),
            ofSample("depth", s -> s.testCase().depth()),
            ofSample("pp", s -> s.testCase().pp()),
            ofSample("tg", s -> s.testCase().tg()),
            ofSample("concurrency", s -> s.testCase().concurrency()),
            ofSample("repeat", s -> s.id().run() + 1),
            ofSample("attempt", s -> s.id().attempt() + 1),
            ofSample("client", s -> s.id().client() + 1),
            new Column("seed", Row::seed),
            new Column("context", Row::context),
            ofSample("valid", Sample::isValid),
            ofSample("validation_errors", s -> s.isValid() ? null : formatFaults(s)),
            ofSample("prompt_tokens", s -> s.counts().prompt()),
            ofSample("completion_tokens", s -> s.counts().generated()),
            ofSample("cached_tokens", s -> s.counts().cached()),
            ofSample("processed_tokens", s -> s.counts().processed()),
            ofSample("finish_reason", s -> s.output().finishReason()),
            ofSample("prefill_tps", RequestMetrics::computePrefillRate),
            ofSample("decode_tps", RequestMetrics::computeDecodeRate),
            ofSample("peak_tps", RequestDetails::computePeakRate),
            ofSeconds("client_ttfr_s", s -> RequestMetrics.getTtfrMs(s.timing())),
            ofSeconds("client_ttft_s", s -> RequestMetrics.getTtftMs(s.timing())),
            ofSeconds("wall_s", RequestDetails::getWallMs),
            ofSeconds("prefill_wall_s", RequestMetrics::computeEstPptMs),
            ofSeconds("decode_wall_s", RequestDetails::computeDecodeMs),
            ofSeconds("program_prefill_s", s -> s.timing().serverPrefillMs()),
            ofSeconds("program_decode_s", s -> s.timing().serverDecodeMs()),
            ofLatency("gap_p50_ms", InterTokenLatency::p50Ms),
            ofLatency("gap_p99_ms", InterTokenLatency::p99Ms),
            ofLatency("gap_max_ms", InterTokenLatency::maxMs),
            ofHardware("gpu_min_free_mib", HardwareMetrics::minFreeMib),
            ofHardware("power_mean_w", HardwareMetrics::meanPowerW),
            ofHardware("gpu_utilization_mean_pct", HardwareMetrics::meanUtilizationPct),
            ofHardware("temperature_peak_c", HardwareMetrics::peakTemperatureC),
            ofHardware("server_resident_mib", HardwareMetrics::residentMib),
            ofSample("tokens_per_joule", RequestDetails::computeTokensPerJoule),
            ofSample("speculative_drafted", s -> s.counts().drafted()),
            ofSample("speculative_accepted", s -> s.counts().accepted()),
            ofSample("speculative_acceptance_pct", s -> computeAcceptancePercent(s.counts())),
            ofSample("reasoning_tokens", s -> s.output().reasoningTokens()),
            ofSample("non_reasoning_tokens", RequestDetails::countContentTokens),
            ofSample("content_chars", s -> s.output().contentChars()),
            ofSample("reasoning_chars", s -> s.output().reasoningChars()),
            ofSample("output_kind", s -> classifyContent(s.output())),
            ofSample("output_shape", s -> StoredNames.getId(s.output().outputClass())),
            ofSample("started_unix", s -> s.timing().sentUnixMicros() / 1e6),
            ofSample(
                    "ended_unix", s -> (s.timing().sentUnixMicros() + s.timing().endMicros()) / 1e6),
            ofSample("timeout_hit", s -> s.faults().contains(Fault.STALLED)),
            ofSample("detail", s -> mapNullable(s.validation().detail(), PathRedactor::removeDirectories)));

    private RequestsCsv() {}

    public static String render(SweepResult sweep, ReportOptions options) {
        List<String> headings = COLUMNS.stream().map(Column::heading).toList();
        return CsvWriter.render(headings, sweep.getVariants().stream().flatMap(result -> {
            SessionInfo session = result.getSession();
            Integer context = session == null ? null : session.server().contextSize();
            Long seed = result.getSampling().seed();
            return result.getSamples().stream().map(sample -> {
                var row = new Row(result.getName(), context, seed, sample, InterTokenLatency.of(List.of(sample)));
                return COLUMNS.stream()
                        .<@Nullable Object>map(column -> column.value().apply(row))
                        .toList();
            });
        }));
    }

    private static String formatFaults(Sample sample) {
        return sample.faults().stream().map(StoredNames::getId).collect(joining(";"));
    }

    private static Column ofSample(String heading, Function<Sample, @Nullable Object> value) {
        return new Column(heading, row -> value.apply(row.sample()));
    }

    private static Column ofSeconds(String heading, Function<Sample, @Nullable Double> milliseconds) {
        return ofSample(heading, sample -> mapNullable(milliseconds.apply(sample), ms -> Math.rint(ms * 1e3) / 1e6));
    }

    private static Column ofLatency(String heading, Function<InterTokenLatency, @Nullable Object> value) {
        return new Column(heading, row -> mapNullable(row.latency(), value));
    }

    private static Column ofHardware(String heading, Function<HardwareMetrics, @Nullable Object> value) {
        return ofSample(heading, sample -> mapNullable(sample.measurement().hardware(), value));
    }

    private static <T> @Nullable Object mapNullable(@Nullable T value, Function<T, @Nullable Object> mapper) {
        return value == null ? null : mapper.apply(value);
    }

    private static @Nullable Double computeAcceptancePercent(TokenCounts counts) {
        Double fraction = RequestDetails.computeAcceptanceRate(counts.drafted(), counts.accepted());
        return fraction == null ? null : 100 * fraction;
    }

    private static String classifyContent(OutputStats output) {
        if (output.reasoningChars() > 0) {
            return output.contentChars() > 0 ? "mixed" : "reasoning-only";
        }
        return output.contentChars() > 0 ? "content-only" : "empty";
    }
}
