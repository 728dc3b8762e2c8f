package depthsweep.snapshots;

import static depthsweep.snapshots.DiskUsageMessage.formatSize;

import depthsweep.common.MessageSink;
import depthsweep.common.NumberFormats;
import depthsweep.common.UserException;
import depthsweep.samplelog.entry.Fingerprint;
import depthsweep.server.SlotApi.SlotActionException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Saves and restores the snapshots of one text on one server. A failure emits a notice, and the caller then fills. */
public final class SnapshotManager {
    /** The tokens of the prefix being measured. */
    public interface PrefixTokens {
        int[] getLeadingTokens(int tokens) throws InterruptedException;
    }

    /** Sends the server a prompt slightly longer than the restored tokens. */
    public interface RestoreVerifier {
        /** Returns empty if the restored tokens were a cache hit, or else the reason for the failure. */
        Optional<String> verifyRestore(int restoredTokens) throws InterruptedException;
    }

    /** Samples distributions within {@link #FINGERPRINT_TOKENS} tokens after the prefix in the slot. */
    public interface Fingerprinter {
        Fingerprint takeFingerprint(int prefixTokens) throws InterruptedException;
    }

    public static final int FINGERPRINT_TOKENS = 40;

    /** Only {@code UNTOUCHED} preserves the slot's previous content. */
    public enum RestoreOutcome {
        UNTOUCHED,
        RESTORED,
        EMPTIED
    }

    /** The largest known sliding window. A server may reprocess a prompt that is within its window. */
    private static final int MAX_SLIDING_WINDOW = 8192;

    private final SnapshotStore store;
    private final SnapshotDirectory directory;
    private final PrefixTokens prefix;
    private final Fingerprinter fingerprinter;
    private final MessageSink notices;
    private final SnapshotPolicy policy;
    private final Set<Snapshot> verified = new HashSet<>();
    private boolean isSaving = true;

    /** Emits a notice of the required disk space. */
    public SnapshotManager(SnapshotStore store, PrefixTokens prefix, Fingerprinter fingerprinter, MessageSink notices)
            throws InterruptedException {
        this.store = store;
        directory = store.directory();
        this.prefix = prefix;
        this.fingerprinter = fingerprinter;
        this.notices = notices;
        List<Snapshot> usable = new ArrayList<>();
        SlotSize size = store.slotSize();
        long freeBytes = 0;
        try {
            List<Snapshot> stored = directory.list(store.configDigest());
            for (Snapshot snapshot : stored) {
                if (fitsContext(snapshot) && snapshot.tokenDigest().equals(hashTokens(snapshot.tokens()))) {
                    usable.add(snapshot);
                }
            }
            stored.stream()
                    .filter(snapshot -> usable.isEmpty() && !fitsContext(snapshot) && size.isTruncatable(snapshot))
                    .findFirst()
                    .ifPresent(
                            snapshot -> notices.print("Skipping a snapshot of %s tokens: the context size is only %s."
                                    .formatted(snapshot.tokens(), store.contextSize())));
            freeBytes = directory.getFreeBytes();
        } catch (IOException e) {
            stopSaving(UserException.describeCause(e));
        }
        policy = new SnapshotPolicy(size, store.depths().getLast(), usable);
        if (isSaving) {
            boolean retainsAll = size.isRecurrent() || !usable.stream().allMatch(size::isTruncatable);
            long savedBytes = usable.stream().mapToLong(Snapshot::bytes).sum();
            notices.print(DiskUsageMessage.format(
                    policy.estimateFileSizes(store.depths()), retainsAll, savedBytes, freeBytes));
        }
    }

    private boolean fitsContext(Snapshot snapshot) {
        return snapshot.tokens() + FINGERPRINT_TOKENS + 1 < store.contextSize();
    }

    /** Restores a snapshot if that reaches {@code depth} faster than extending the {@code cachedTokens}. */
    public RestoreOutcome restore(int depth, int cachedTokens, double fillMsPerToken, RestoreVerifier verifier)
            throws InterruptedException {
        Snapshot snapshot =
                policy.selectForRestore(depth, cachedTokens, fillMsPerToken).orElse(null);
        if (snapshot == null) {
            return RestoreOutcome.UNTOUCHED;
        }
        Fingerprint expected = verified.contains(snapshot) ? null : readFingerprintIfIntact(snapshot);
        if (expected == null && !verified.contains(snapshot)) {
            return restore(depth, cachedTokens, fillMsPerToken, verifier);
        }
        try {
            if (expected == null || verifyFingerprint(snapshot, expected)) {
                return restoreVerified(snapshot, depth, verifier);
            }
        } catch (SlotActionException e) {
            // The file is retained, since it may be valid for a server with other KV types of equal size.
            reject(snapshot, "was refused by the server (" + e.getMessage() + "). Delete it if no server accepts it");
        }
        clearSlot();
        RestoreOutcome fallback = restore(depth, 0, fillMsPerToken, verifier);
        return fallback == RestoreOutcome.RESTORED ? fallback : RestoreOutcome.EMPTIED;
    }

    private RestoreOutcome restoreVerified(Snapshot snapshot, int depth, RestoreVerifier verifier)
            throws SlotActionException, InterruptedException {
        int restoredTokens = policy.countRestorableTokens(snapshot, depth);
        directory.slots().restore(snapshot.getFileName());
        Optional<String> failure = verifier.verifyRestore(restoredTokens);
        if (failure.isEmpty()) {
            return RestoreOutcome.RESTORED;
        }
        notices.print("Filling to depth %s, because the server did not use its snapshot: %s."
                .formatted(NumberFormats.formatTokens(depth), failure.get()));
        if (restoredTokens > MAX_SLIDING_WINDOW) {
            policy.remove(snapshot);
            stopSaving("this server does not use them");
        }
        clearSlot();
        return RestoreOutcome.EMPTIED;
    }

    /** A rejected file is retained, since it is still valid for the configuration that saved it. */
    private boolean verifyFingerprint(Snapshot snapshot, Fingerprint expected)
            throws SlotActionException, InterruptedException {
        directory.slots().restore(snapshot.getFileName());
        OptionalDouble distance = expected.computeDistance(fingerprinter.takeFingerprint(snapshot.tokens()));
        if (distance.isEmpty()) {
            reject(snapshot, "cannot be verified, because the server returned no logprobs");
        } else if (distance.getAsDouble() > Fingerprint.KERNEL_TOLERANCE) {
            String reason =
                    "is not reused: its logprobs differ by " + NumberFormats.formatFixed(distance.getAsDouble(), 2);
            reject(snapshot, reason + " nats from the recorded ones, as after a change of RoPE options or KV encoding");
        } else {
            verified.add(snapshot);
        }
        return verified.contains(snapshot);
    }

    /** Prevents later requests from using a partially restored snapshot. */
    private void clearSlot() throws InterruptedException {
        try {
            directory.slots().erase();
        } catch (SlotActionException e) {
            String cause = "The server refused to erase its slot after a failed restore (" + e.getMessage() + ").";
            throw new UserException(cause + " Restart it, or omit --snapshots.", e);
        }
    }

    private @Nullable Fingerprint readFingerprintIfIntact(Snapshot snapshot) throws InterruptedException {
        try {
            Fingerprint fingerprint = directory.readFingerprint(snapshot);
            if (fingerprint != null && directory.isIntact(snapshot)) {
                return fingerprint;
            }
            directory.delete(snapshot);
            reject(snapshot, (fingerprint == null ? "has no recorded logprobs" : "is corrupted") + ", and was deleted");
        } catch (IOException e) {
            reject(snapshot, "cannot be used: " + UserException.describeCause(e));
        }
        return null;
    }

    private void reject(Snapshot snapshot, String reason) {
        policy.remove(snapshot);
        notices.print("The snapshot " + snapshot.getFileName() + " " + reason + ".");
    }

    /** Returns the token count at which the fill to {@code depth} should pause to {@link #save}, if any. */
    public OptionalInt findSavePoint(int depth) {
        int savePoint = depth - SnapshotPolicy.UNSAVED_TOKENS;
        boolean shouldSave = isSaving && policy.shouldSave(depth) && checkDiskSpace(savePoint);
        return shouldSave ? OptionalInt.of(savePoint) : OptionalInt.empty();
    }

    private boolean checkDiskSpace(int tokens) {
        try {
            long requiredBytes = store.slotSize().estimateBytes(tokens);
            if (directory.getFreeBytes() - requiredBytes < SnapshotDirectory.RESERVE_BYTES) {
                stopSaving("the next file, of up to %s, would leave less than %s free"
                        .formatted(formatSize(requiredBytes), formatSize(SnapshotDirectory.RESERVE_BYTES)));
            }
        } catch (IOException e) {
            stopSaving(UserException.describeCause(e));
        }
        return isSaving;
    }

    /** The slot must contain exactly the first {@code tokens} tokens of the prefix. */
    public void save(int tokens) throws InterruptedException {
        try {
            // The fill may have taken minutes since the last check of the disk space.
            if (checkDiskSpace(tokens)) {
                String tokenDigest = hashTokens(tokens);
                Snapshot saved = directory.save(store.configDigest(), tokens, tokenDigest, fingerprinter);
                // Taking the fingerprint extended the slot, and a recurrent layer cannot be rolled back.
                directory.slots().restore(saved.getFileName());
                verified.add(saved);
                for (Snapshot replaced : policy.add(saved)) {
                    directory.delete(replaced);
                }
            }
        } catch (IOException e) {
            stopSaving(UserException.describeCause(e));
        } catch (SlotActionException e) {
            stopSaving(String.valueOf(e.getMessage()));
        }
    }

    private void stopSaving(String reason) {
        isSaving = false;
        notices.print("No more snapshots will be saved: " + reason + ".");
    }

    private String hashTokens(int tokens) throws InterruptedException {
        return Snapshot.computeDigest(Arrays.toString(prefix.getLeadingTokens(tokens)));
    }
}
