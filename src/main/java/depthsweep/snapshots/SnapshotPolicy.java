package depthsweep.snapshots;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Decides which snapshot of one text to restore, when to save another, and which ones it supersedes. */
final class SnapshotPolicy {
    /**
     * A snapshot ends this many tokens before its depth, so that the server processes a whole micro-batch before the
     * first probe. That initializes the compute buffers as a fill would, and creates the checkpoints, which are not
     * saved, that repeated probes need on hybrid and sliding-window models.
     */
    static final int UNSAVED_TOKENS = 640;

    /** Minimum number of prefill tokens that a save or restore must avoid. */
    private static final int MIN_GAIN_TOKENS = 256;

    /** A depth is saved once it is this multiple of the token count that existing snapshots restore. */
    private static final double MIN_GROWTH_FACTOR = 1.5;

    /** A conservative estimate: 1 GB/s. */
    private static final double RESTORED_BYTES_PER_MS = 1e6;

    private final SlotSize slotSize;
    private final int maxDepth;
    private final List<Snapshot> snapshots;

    SnapshotPolicy(SlotSize slotSize, int maxDepth, List<Snapshot> snapshots) {
        this.slotSize = slotSize;
        this.maxDepth = maxDepth;
        this.snapshots = new ArrayList<>(snapshots);
    }

    /** Returns the number of prefill tokens that {@code snapshot} avoids at {@code depth}. */
    int countRestorableTokens(Snapshot snapshot, int depth) {
        int savePoint = depth - UNSAVED_TOKENS;
        if (snapshot.tokens() <= savePoint) {
            return snapshot.tokens();
        }
        return slotSize.isTruncatable(snapshot) ? savePoint : 0;
    }

    /** The server reads the whole file even if only a part is used, so filling is faster for a small gain. */
    Optional<Snapshot> selectForRestore(int depth, int cachedTokens, double fillMsPerToken) {
        Comparator<Snapshot> byGain = Comparator.comparingInt(snapshot -> countRestorableTokens(snapshot, depth));
        Optional<Snapshot> best = snapshots.stream().max(byGain.thenComparingInt(snapshot -> -snapshot.tokens()));
        return best.filter(snapshot -> {
            int gain = countRestorableTokens(snapshot, depth) - cachedTokens;
            double restoreMs = snapshot.bytes() / RESTORED_BYTES_PER_MS;
            return gain >= MIN_GAIN_TOKENS && (4L * gain >= snapshot.tokens() || gain * fillMsPerToken > restoreMs);
        });
    }

    boolean shouldSave(int depth) {
        int savePoint = depth - UNSAVED_TOKENS;
        IntStream tokenCounts = snapshots.stream().mapToInt(snapshot -> countRestorableTokens(snapshot, depth));
        int restorable = tokenCounts.max().orElse(0);
        return savePoint - restorable >= MIN_GAIN_TOKENS
                && (depth == maxDepth || savePoint >= MIN_GROWTH_FACTOR * restorable);
    }

    /** Adds {@code saved}, and removes and returns the snapshots that it supersedes. */
    List<Snapshot> add(Snapshot saved) {
        List<Snapshot> replaced = snapshots.stream()
                .filter(old -> old.tokens() < saved.tokens() && slotSize.isTruncatable(saved))
                .toList();
        snapshots.removeAll(replaced);
        snapshots.add(saved);
        return replaced;
    }

    void remove(Snapshot snapshot) {
        snapshots.remove(snapshot);
    }

    /** Returns the maximum size in bytes of each file that a sweep of {@code depths} would save. */
    List<Long> estimateFileSizes(List<Integer> depths) {
        var simulation = new SnapshotPolicy(slotSize, maxDepth, snapshots);
        List<Long> fileSizes = new ArrayList<>();
        for (int depth : depths) {
            if (simulation.shouldSave(depth)) {
                fileSizes.add(slotSize.estimateBytes(depth - UNSAVED_TOKENS));
                simulation.snapshots.add(new Snapshot("", depth - UNSAVED_TOKENS, "", fileSizes.getLast(), ""));
            }
        }
        return fileSizes;
    }
}
