package depthsweep.progress;

import static java.util.Objects.requireNonNull;

import depthsweep.common.Clock;
import depthsweep.common.DisplayText;
import depthsweep.common.MessageSink;
import depthsweep.common.NumberFormats;
import depthsweep.engine.event.SweepEvent;
import depthsweep.engine.session.SweepContext;
import depthsweep.samplelog.entry.Sample;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.samplelog.entry.ServerInfo;
import depthsweep.samplelog.entry.SessionInfo;
import depthsweep.samplelog.entry.SessionInfo.CacheVerificationMode;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Shows a sweep's events to the user: a bar on a terminal, otherwise one line per depth. */
public final class ProgressDisplay implements Consumer<SweepEvent> {
    private static final int LINE_WIDTH = 79;
    private static final int MAX_NAME_LENGTH = 10;
    private static final int BAR_WIDTH = 12;
    private static final int DEPTH_HINT_THRESHOLD = 16;

    private record Session(String name, VariantProgress progress) {}

    private final SweepContext sweep;
    private final MessageSink messages;
    private final @Nullable PrintStream terminal;
    private final Map<String, Session> sessions = new HashMap<>();
    private String barLine = "";

    /** {@code messages} redacts its text. {@code terminal} is the stream that it prints to, if that is a terminal. */
    public ProgressDisplay(SweepContext sweep, MessageSink messages, @Nullable PrintStream terminal) {
        this.sweep = sweep;
        this.messages = messages;
        this.terminal = terminal;
    }

    @Override
    public void accept(SweepEvent event) {
        switch (event) {
            case SweepEvent.Notice notice -> print(notice.message());
            case SweepEvent.SessionOpened(SessionInfo session) -> openSession(session);
            case SweepEvent.EntriesAppended(String variant, var entries) -> {
                for (VariantEntry entry : entries) {
                    if (entry instanceof Sample sample) {
                        requireNonNull(sessions.get(variant)).progress().recordSample(sample);
                    }
                }
            }
            case SweepEvent.DepthCompleted(String variant, int depth, int concurrency) -> {
                Session session = requireNonNull(sessions.get(variant));
                String status = session.progress().completeDepth(depth, concurrency);
                if (terminal == null) {
                    print(session.name() + " [" + session.progress().formatCount() + "] " + status);
                }
                drawBar(session, status);
            }
            case SweepEvent.SessionClosed _
            when terminal != null && !barLine.isEmpty() -> {
                barLine = "";
                terminal.println();
            }
            default -> {}
        }
    }

    private void openSession(SessionInfo info) {
        ServerInfo server = info.server();
        String variant = info.variant();
        String contextSize = Objects.toString(server.contextSize(), "unknown");
        print((variant.isEmpty() ? "" : variant + ": ") + server.model() + " on " + server.describe() + ", context "
                + contextSize + ": " + NumberFormats.formatDepthRange(info.depths()) + ".");
        if (info.cacheVerification() == CacheVerificationMode.NO_CACHE) {
            print("No working prefix cache was detected, so every prompt is measured cold, which is much slower.");
        } else if (sessions.isEmpty() && info.cacheVerification().isCold()) {
            print("pp is measured cold: the whole prompt, from an empty cache.");
        } else if (sessions.isEmpty()) {
            boolean hasManyDepths = info.depths().size() > DEPTH_HINT_THRESHOLD;
            print("Unlike llama-benchy's defaults, pp is the speed at each depth (--no-cache for cold prefills)"
                    + (hasManyDepths ? ", and many depths are measured (--depth for fewer)." : "."));
        }
        String name = DisplayText.stripControlCharacters(
                sweep.redactor().apply(variant.isEmpty() ? server.model() : variant));
        Clock clock = sweep.transport().getClock();
        var session = new Session(name, new VariantProgress(sweep.plan(), sweep.getRunCount(), info, clock));
        sessions.put(variant, session);
        drawBar(session, "");
    }

    private void drawBar(Session session, String status) {
        if (terminal != null) {
            String name = StringUtils.left(session.name(), MAX_NAME_LENGTH);
            String line = name + " [" + session.progress().formatBar(BAR_WIDTH) + "] " + status;
            barLine = "\r" + StringUtils.rightPad(StringUtils.left(line, LINE_WIDTH), LINE_WIDTH);
            terminal.print(barLine);
        }
    }

    /** Prints above the bar. */
    private void print(String message) {
        if (terminal == null || barLine.isEmpty()) {
            messages.print(message);
        } else {
            terminal.print("\r" + " ".repeat(LINE_WIDTH) + "\r");
            messages.print(message);
            terminal.print(barLine);
        }
    }
}
