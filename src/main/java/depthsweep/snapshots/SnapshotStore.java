package depthsweep.snapshots;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.MessageSink;
import depthsweep.common.UserException;
import depthsweep.plan.Settings;
import depthsweep.samplelog.entry.ServerIdentity;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.StartupInfo;
import depthsweep.server.InferenceClient;
import depthsweep.server.SlotApi;
import depthsweep.server.SlotApi.SlotActionException;
import depthsweep.server.Tokenizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A server that is verified to save its slot in the --snapshots directory.
 *
 * @param configDigest a digest of everything that a snapshot depends on, except its tokens
 * @param contextSize the server rejects a longer snapshot
 */
public record SnapshotStore(
        SnapshotDirectory directory, SlotSize slotSize, String configDigest, List<Integer> depths, int contextSize) {
    /** Returns null if --snapshots is not set or, after a notice, if snapshots are unavailable. */
    public static @Nullable SnapshotStore open(
            Settings settings, InferenceClient server, SessionInfo session, MessageSink notices)
            throws InterruptedException {
        String path = settings.cache().snapshots();
        if (path == null) {
            return null;
        }
        MessageSink reportDisabled = reason -> notices.print("Filling without snapshots: " + reason + ".");
        String unsupportedReason = findUnsupportedReason(settings, session);
        SlotApi slots = server.getApi().getSlotApi();
        Tokenizer tokenizer = slots == null ? null : server.getApi().fetchTokenizer();
        if (unsupportedReason != null || slots == null || tokenizer == null) {
            reportDisabled.print(
                    requireNonNullElse(unsupportedReason, "only llama-server's native API can save a cache"));
            return null;
        }
        if (slots.fetchSpeculationEnabled()) {
            reportDisabled.print("the server uses speculative decoding, and does not save the draft state");
            return null;
        }
        var directory = new SnapshotDirectory(Path.of(path), slots);
        String hint = ". Start llama-server with --slot-save-path " + path;
        try {
            slots.erase();
            Files.createDirectories(Path.of(path));
            directory.deleteStalePartialFiles();
            // Half of the reserve suffices, so that snapshots that filled the disk up to it remain usable.
            if (directory.getFreeBytes() < SnapshotDirectory.RESERVE_BYTES / 2) {
                reportDisabled.print("the file system of " + path + " has under 1 GiB free");
                return null;
            }
            // An empty slot is only a few bytes if the save path is wrong, and contains the file format's version.
            String formatChecksum = directory.saveAndDiscard().checksum();
            SlotSize slotSize = SlotSize.measure(server, tokenizer, directory);
            if (settings.grid().concurrency().size() > 1) {
                notices.print("Snapshots apply only to concurrency 1; the cache is filled for the other levels.");
            }
            StartupInfo startup = session.startup();
            // The slot size reflects each layer's KV type, which a running server does not report. If two types have
            // equal sizes, the server rejects the other type's file.
            String configDigest = Snapshot.computeDigest(
                    WeightsDigest.of(slots.fetchModelIdentity()),
                    settings.sampling().extraBody().get("lora") + getRopeOptions(session),
                    startup == null ? "" : requireNonNullElse(startup.kvInUse(), ""),
                    formatChecksum,
                    slotSize.fixedBytes() + "+" + slotSize.bytesPerToken());
            List<Integer> depths = session.depths();
            int contextSize = requireNonNullElse(session.server().contextSize(), depths.getLast());
            return new SnapshotStore(directory, slotSize, configDigest, depths, contextSize);
        } catch (SlotActionException e) {
            reportDisabled.print("the server refused to save its slot (" + e.getMessage() + ")" + hint);
        } catch (SnapshotDirectory.WrongSavePathException e) {
            reportDisabled.print(e.getMessage() + hint);
        } catch (IOException e) {
            reportDisabled.print(
                    "cannot use " + path + " (" + UserException.describeCause(e) + "). Change --snapshots");
        }
        return null;
    }

    /** YaRN changes a short prefix's logprobs less than another kernel can, so known options are compared exactly. */
    private static String getRopeOptions(SessionInfo session) {
        String options =
                requireNonNullElse(session.identity(), ServerIdentity.UNKNOWN).ropeArguments();
        return options == null || options.equals(ServerIdentity.DEFAULT_ROPE) ? "" : options;
    }

    private static @Nullable String findUnsupportedReason(Settings settings, SessionInfo session) {
        if (settings.fidelity()) {
            return "--fidelity requires a cache that this server computed";
        }
        if (!settings.grid().concurrency().contains(1)) {
            return "--concurrency does not include 1";
        }
        if (session.cacheVerification().isCold()) {
            return "every prompt is measured cold";
        }
        boolean isReported = session.cacheVerification() == SessionInfo.CacheVerificationMode.REPORTED;
        return isReported ? null : "the server reports no cached token count to verify a restore with";
    }
}
