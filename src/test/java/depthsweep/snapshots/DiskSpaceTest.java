package depthsweep.snapshots;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.plan.Dialect;
import depthsweep.plan.Plan;
import depthsweep.plan.parse.OptionKey;
import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.server.InferenceClient;
import depthsweep.server.SlotApi;
import depthsweep.server.http.Transport;
import depthsweep.testing.MockServer;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.TestPlans;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskSpaceTest {
    @Test
    void skipsSaveThatWouldUseDiskReserve(@TempDir Path path) throws IOException, InterruptedException {
        var config = new MockServerConfig();
        config.dialect = Dialect.LLAMA_SERVER;
        try (var server = new MockServer(config)) {
            Plan plan = TestPlans.of(Map.of(OptionKey.BASE_URL, server.getUrl()));
            SlotApi slots = requireNonNull(InferenceClient.connect(
                            Transport.SYSTEM,
                            server.getUrl(),
                            null,
                            null,
                            plan.variants().getFirst(),
                            plan.settings())
                    .getApi()
                    .getSlotApi());
            var directory = new SnapshotDirectory(path, slots);
            var size = new SlotSize(directory.getFreeBytes() - SnapshotDirectory.RESERVE_BYTES / 2, 1);
            List<String> notices = new ArrayList<>();
            var snapshots = new SnapshotManager(
                    new SnapshotStore(directory, size, "", List.of(4096), 8192),
                    int[]::new,
                    _ -> new Fingerprint(List.of(), false),
                    notices::add);

            assertThat(snapshots.findSavePoint(4096)).isEmpty();
            assertThat(notices)
                    .satisfiesExactly(
                            first -> assertThat(first).startsWith("Snapshots need up to"),
                            second -> assertThat(second).contains("would leave less than 2.0 GiB free"));
        }
    }
}
