package depthsweep.serverlog;

import depthsweep.server.dialect.Dialects;
import depthsweep.server.startup.StartupLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses request timings from the log of any llama-server build. */
public final class RequestLogParser {
    /** One run of the server. {@code context} is per slot. */
    public record LoggedSession(
            int lineNumber,
            @Nullable String model,
            @Nullable Integer context,
            StartupLog startupLog,
            List<LoggedRequest> requests) {}

    /** Accepts the decimal comma that a server prints in some locales. */
    private static final String NUMBER = "(\\d{1,12}(?:[.,]\\d{1,9})?)";

    private static final String COUNT = "(\\d{1,8})(?!\\d)";
    private static final Pattern TASK = Pattern.compile("\\| task (\\d{1,12})\\b");
    private static final Pattern TIMING = Pattern.compile("eval time = *+" + NUMBER + " *+m?s */ *+" + COUNT
            + " (?:tokens|tok|runs) *+\\( *+\\S{1,20} ms(?: per token|/tok), *+(?:" + NUMBER
            + "|-?inf|-?nan) (?:tokens per second|t/s)\\)");
    private static final Pattern STOP =
            Pattern.compile("stop processing: n_(?:tokens|past) = *+" + COUNT + ", truncated = (\\d)");
    private static final Pattern PROGRESS = Pattern.compile(
            "n_(?:gen|decoded) = *+" + COUNT + ", tg = *+" + NUMBER + " t/s, tg_3s = *+" + NUMBER + " t/s");
    private static final Pattern DRAFT =
            Pattern.compile("\\( *+" + COUNT + "(?: accepted)? / *+" + COUNT + " (?:generated|accepted)\\)");
    private static final Pattern MODEL = Pattern.compile("load_model: loading model '([^']{1,1000})'");
    private static final Pattern SLOT_CONTEXT = Pattern.compile("(?:n_ctx_slot|new slot, n_ctx) = " + COUNT);
    /** In router mode, each line of a child server starts with its port. */
    private static final Pattern CHILD_PREFIX = Pattern.compile("\\[ ?\\d{2,5}] ");

    /** A fast filter: lines without any of these contain neither timings nor cache information. */
    private static final List<String> RELEVANT_PHRASES =
            List.of("| task ", "eval time", "draft acceptance", "n_ctx", "llama_context", "llama_kv_cache");

    private static final int MAX_STARTUP_LINE_LENGTH = 500;
    private static final int MAX_SLOTS = 256;

    private record Phase(int tokens, @Nullable Double speed) {}

    /** A request whose log lines are incomplete. Older builds release the slot before they print its timings. */
    private static final class PendingRequest {
        int lineNumber;
        int concurrency = 1;

        private @Nullable Phase prefill;
        private @Nullable Phase generation;
        private @Nullable Integer finalTokens;
        private @Nullable Double acceptanceRate;
        boolean truncated;
        final List<LoggedRequest.ThroughputSample> throughputSamples = new ArrayList<>();
    }

    private final BiConsumer<Integer, String> onSkip;
    private final int firstLineNumber;
    private final @Nullable String model;
    private final List<PendingRequest> allRequests = new ArrayList<>();
    private final Map<String, PendingRequest> requestsByTask = new HashMap<>();
    private final Set<PendingRequest> runningRequests = new HashSet<>();
    private final StartupLog startupLog = Dialects.createStartupLog();
    private @Nullable Integer context;
    /** Older builds print the task id once, above timing lines that have no prefix. */
    private String taskId = "";

    private RequestLogParser(BiConsumer<Integer, String> onSkip, int firstLineNumber, @Nullable String model) {
        this.onSkip = onSkip;
        this.firstLineNumber = firstLineNumber;
        this.model = model;
    }

    /**
     * Ignores unrelated lines. {@code onSkip} receives the 1-based line number and the reason for each request without
     * usable timings. {@code checkStartCount} throws to limit the number of server starts.
     */
    public static List<LoggedSession> parse(
            List<String> lines, BiConsumer<Integer, String> onSkip, IntConsumer checkStartCount) {
        List<RequestLogParser> parsers = new ArrayList<>();
        Map<String, RequestLogParser> parsersByChild = new HashMap<>();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            String model = parseModel(line);
            boolean restarted = model != null;
            if (restarted || RELEVANT_PHRASES.stream().anyMatch(line::contains)) {
                Matcher prefix = CHILD_PREFIX.matcher(line);
                String child = prefix.lookingAt() ? prefix.group() : "";
                RequestLogParser parser = parsersByChild.get(child);
                if (parser == null || restarted) {
                    parser = new RequestLogParser(onSkip, i + 1, model);
                    parsersByChild.put(child, parser);
                    parsers.add(parser);
                    checkStartCount.accept(parsers.size());
                }
                parser.parseLine(line, i + 1);
            }
        }
        return parsers.stream()
                .filter(RequestLogParser::hasRequests)
                .map(RequestLogParser::buildSession)
                .filter(session -> !session.requests().isEmpty())
                .toList();
    }

    private static @Nullable String parseModel(String line) {
        Matcher match = line.contains("load_model") ? MODEL.matcher(line) : null;
        return match != null && match.find() ? match.group(1) : null;
    }

    private void parseLine(String line, int lineNumber) {
        if (allRequests.isEmpty() && line.length() <= MAX_STARTUP_LINE_LENGTH) {
            startupLog.parseLine(line);
        }
        Matcher slotContext = SLOT_CONTEXT.matcher(line);
        if (slotContext.find()) {
            context = Integer.valueOf(slotContext.group(1));
        }
        Matcher taskMatch = TASK.matcher(line);
        if (taskMatch.find()) {
            taskId = taskMatch.group(1);
        }
        if (line.contains("| processing task")) {
            startRequest(lineNumber);
        } else if (line.contains("eval time =")) {
            parseTiming(line, lineNumber);
        } else if (line.contains("stop processing")) {
            parseStop(line, lineNumber);
        } else if (line.contains("tg_3s")) {
            Matcher progress = PROGRESS.matcher(line);
            if (progress.find() && parseNumber(progress.group(2)) > 0) {
                double seconds = parseNumber(progress.group(1)) / parseNumber(progress.group(2));
                var sample = new LoggedRequest.ThroughputSample(seconds, parseNumber(progress.group(3)));
                getPendingRequest(lineNumber).throughputSamples.add(sample);
            }
        } else if (line.contains("draft acceptance")) {
            Matcher draft = DRAFT.matcher(line);
            if (draft.find() && parseNumber(draft.group(2)) > 0) {
                getPendingRequest(lineNumber).acceptanceRate =
                        parseNumber(draft.group(1)) / parseNumber(draft.group(2));
            }
        }
    }

    private void startRequest(int lineNumber) {
        runningRequests.remove(requestsByTask.remove(taskId));
        if (runningRequests.size() < MAX_SLOTS) {
            runningRequests.add(getPendingRequest(lineNumber));
        }
        runningRequests.forEach(request -> request.concurrency = Math.max(request.concurrency, runningRequests.size()));
    }

    private void parseTiming(String line, int lineNumber) {
        Matcher timing = TIMING.matcher(line);
        if (!timing.find()) {
            onSkip.accept(lineNumber, "this timing line is truncated or has an unknown format");
            return;
        }
        int tokens = Integer.parseInt(timing.group(2));
        // The server does not time a single token: it prints a speed of 0 or of a million.
        boolean measured = tokens > 1 && timing.group(3) != null && parseNumber(timing.group(3)) > 0;
        var phase = new Phase(tokens, measured ? parseNumber(timing.group(3)) : null);
        if (!line.contains("prompt eval time")) {
            getPendingRequest(lineNumber).generation = phase;
            return;
        }
        if (getPendingRequest(lineNumber).prefill != null) {
            requestsByTask.remove(taskId);
        }
        getPendingRequest(lineNumber).prefill = phase;
        getPendingRequest(lineNumber).lineNumber = lineNumber;
    }

    private void parseStop(String line, int lineNumber) {
        PendingRequest request = getPendingRequest(lineNumber);
        runningRequests.remove(request);
        Matcher stop = STOP.matcher(line);
        if (stop.find()) {
            request.finalTokens = Integer.valueOf(stop.group(1));
            request.truncated = !stop.group(2).equals("0");
        }
    }

    private PendingRequest getPendingRequest(int lineNumber) {
        return requestsByTask.computeIfAbsent(taskId, _ -> {
            var request = new PendingRequest();
            request.lineNumber = lineNumber;
            allRequests.add(request);
            return request;
        });
    }

    /** False for a short excerpt, such as a draft acceptance line alone. */
    private boolean hasRequests() {
        return !runningRequests.isEmpty()
                || allRequests.stream().anyMatch(request -> request.prefill != null || request.generation != null);
    }

    private LoggedSession buildSession() {
        List<LoggedRequest> requests = new ArrayList<>();
        for (PendingRequest request : allRequests) {
            Phase prefill = request.prefill;
            Phase generation = request.generation;
            if (prefill == null || generation == null) {
                onSkip.accept(request.lineNumber, "this request ended without its timings");
            } else if (request.finalTokens == null) {
                onSkip.accept(request.lineNumber, "this request has no \"stop processing\" line");
            } else if (request.truncated || request.finalTokens + 1 < generation.tokens()) {
                onSkip.accept(request.lineNumber, "this request exceeded the context size, so its depth is unknown");
            } else {
                // The last token generated never enters the cache.
                int contextAtGeneration =
                        Math.max(prefill.tokens(), request.finalTokens - Math.max(0, generation.tokens() - 1));
                requests.add(new LoggedRequest(
                        contextAtGeneration,
                        prefill.tokens(),
                        prefill.speed(),
                        generation.tokens(),
                        generation.speed(),
                        request.acceptanceRate,
                        request.concurrency,
                        request.throughputSamples));
            }
        }
        return new LoggedSession(firstLineNumber, model, context, startupLog, requests);
    }

    private static double parseNumber(String text) {
        return Double.parseDouble(text.replace(',', '.'));
    }
}
