package depthsweep.snapshots;

import static depthsweep.common.NumberFormats.K;
import static depthsweep.snapshots.SnapshotPolicy.UNSAVED_TOKENS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Uses the sizes of real models, whose snapshots are gigabytes. */
class SnapshotPolicyTest {
    private static final SlotSize DENSE = new SlotSize(800, 128 * K);
    private static final SlotSize HYBRID = new SlotSize(50 * K * K, 32 * K);
    private static final double FILL_MS_PER_TOKEN = 0.2;

    private static Snapshot createSnapshot(int depth, SlotSize size) {
        return new Snapshot("", depth - UNSAVED_TOKENS, "", size.estimateBytes(depth - UNSAVED_TOKENS), "");
    }

    @Test
    void restoresDenseSnapshotForLowerDepthUnlessGainIsSmall() {
        Snapshot deep = createSnapshot(256 * K, DENSE);
        var policy = new SnapshotPolicy(DENSE, 256 * K, List.of(deep));
        assertThat(policy.selectForRestore(128 * K, 2 * K, FILL_MS_PER_TOKEN)).contains(deep);
        assertThat(policy.selectForRestore(128 * K, 126 * K, FILL_MS_PER_TOKEN)).isEmpty();
        assertThat(policy.estimateFileSizes(List.of(0, 64 * K, 256 * K))).isEmpty();
    }

    @Test
    void skipsHybridSnapshotForLowerDepth() {
        Snapshot shallow = createSnapshot(64 * K, HYBRID);
        var policy = new SnapshotPolicy(HYBRID, 256 * K, List.of(shallow, createSnapshot(256 * K, HYBRID)));
        assertThat(policy.selectForRestore(128 * K, 0, FILL_MS_PER_TOKEN)).contains(shallow);
        assertThat(policy.selectForRestore(32 * K, 0, FILL_MS_PER_TOKEN)).isEmpty();
    }

    @Test
    void limitsTotalSizeToFourTimesDeepestSnapshot() {
        List<Integer> depths =
                IntStream.rangeClosed(0, 64).mapToObj(i -> i * 4 * K).toList();
        List<Long> planned = new SnapshotPolicy(HYBRID, 256 * K, List.of()).estimateFileSizes(depths);
        assertThat(planned).endsWith(createSnapshot(256 * K, HYBRID).bytes());
        assertThat(planned.stream().mapToLong(Long::longValue).sum()).isLessThan(4 * planned.getLast());
    }
}
