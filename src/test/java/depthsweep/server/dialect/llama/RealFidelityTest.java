package depthsweep.server.dialect.llama;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.analysis.Comparison;
import depthsweep.demo.TinyModel;
import depthsweep.metrics.SweepResult;
import depthsweep.metrics.VariantResult;
import depthsweep.samplelog.entry.Sample;
import depthsweep.series.Metric;
import depthsweep.series.Series;
import depthsweep.testing.CliRunner;
import depthsweep.testing.RealPrograms;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs {@code --fidelity} with llama-server's real kernels and KV cache. */
class RealFidelityTest {
    @TempDir
    Path directory;

    private SweepResult runSweep(String outputDirectory, TinyModel.Layout layout, String flags) {
        var cli = new CliRunner(directory);
        cli.run(
                        "run --fidelity --pp 256 --tg 16 --runs 1 --out " + outputDirectory + " " + flags + " --",
                        RealPrograms.locateLlamaServer(),
                        "-t",
                        1,
                        "-m",
                        RealPrograms.getModelFile(layout))
                .assertExitStatus(0);
        return cli.readSweep(outputDirectory);
    }

    @Test
    void ordersKlByKvTypeSizeAtEveryDepth() {
        List<Series> series =
                new ArrayList<>(runSweep("types", TinyModel.Layout.DENSE, "--depth 0 1K 2K --kv f16 q8_0 q4_0")
                        .listSeries());
        series.addAll(runSweep("again", TinyModel.Layout.DENSE, "--depth 0 1K 2K --kv f16")
                .listSeries());
        List<List<Double>> klCurves = Comparison.of(series, null).series().stream()
                .map(variantSeries -> variantSeries.getPoints(Metric.KL).stream()
                        .map(point -> point.getMean())
                        .toList())
                .toList();

        assertThat(klCurves).allSatisfy(curve -> assertThat(curve).hasSize(3));
        for (int depthIndex = 0; depthIndex < 3; depthIndex++) {
            assertThat(klCurves.get(3).get(depthIndex))
                    .isLessThanOrEqualTo(klCurves.get(0).get(depthIndex));
            assertThat(klCurves.get(1).get(depthIndex))
                    .isGreaterThan(klCurves.get(3).get(depthIndex))
                    .isLessThan(klCurves.get(2).get(depthIndex));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HYBRID", "WINDOW"})
    void keepsCacheOfCheckpointedModels(TinyModel.Layout layout) {
        VariantResult result =
                runSweep("out", layout, "--depth 0 2K 3K").getVariants().getFirst();

        assertThat(result.listFidelityResults())
                .hasSize(3)
                .allSatisfy(fidelity -> assertThat(
                                requireNonNull(fidelity.distributions()).repeats())
                        .hasSize(8));
        assertThat(result.getSamples())
                .filteredOn(sample ->
                        sample.role() == Sample.Role.FILL && sample.testCase().depth() == 3072)
                .singleElement()
                .satisfies(fill -> assertThat(fill.counts().cached()).isBetween(2040, 2050));
    }
}
