package depthsweep.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import depthsweep.samplelog.entry.Fault;
import depthsweep.server.ServerProtocol;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import tools.jackson.databind.JsonNode;

/** Parses server-sent events or JSON lines from bytes that may be split at any offset. */
final class EventStreamParser {
    private static final int MAX_EVENT_BYTES = 64 << 20;

    private final ServerProtocol protocol;
    private final ResponseBuilder builder;
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private long lastArrivalMicros;
    private boolean afterCarriageReturn;
    private String eventName = "";
    /** Data that is not valid JSON yet, because an event may span several lines. */
    private String incompleteData = "";

    EventStreamParser(ServerProtocol protocol, ResponseBuilder builder) {
        this.protocol = protocol;
        this.builder = builder;
    }

    void parse(long arrivalMicros, ByteBuffer bytes) {
        lastArrivalMicros = arrivalMicros;
        while (bytes.hasRemaining() && !builder.isComplete()) {
            byte nextByte = bytes.get();
            if (nextByte == '\r' || (nextByte == '\n' && !afterCarriageReturn)) {
                endLine();
            } else if (nextByte != '\n') {
                line.write(nextByte);
            }
            afterCarriageReturn = nextByte == '\r';
        }
        if (line.size() + incompleteData.length() > MAX_EVENT_BYTES) {
            builder.fail(Fault.STREAM_ERROR, "an event exceeded the limit of " + (MAX_EVENT_BYTES >> 20) + " MiB");
        }
    }

    void endLine() {
        String text = line.toString(UTF_8).replace("\uFEFF", "");
        line.reset();
        if (text.isEmpty()) {
            if (!incompleteData.isEmpty()) {
                builder.recordStreamError("an event is not valid JSON: " + incompleteData);
            }
            eventName = "";
        } else if (text.startsWith("event:")) {
            eventName = text.substring("event:".length()).strip();
        } else if (text.startsWith("error:")) {
            builder.recordStreamError(text.substring("error:".length()).strip());
        } else if (text.startsWith("data:")) {
            parseData(text.substring("data:".length()).strip());
        } else if (text.startsWith("{")) {
            parseData(text);
        }
    }

    private void parseData(String data) {
        if (eventName.equals("ping") || data.isEmpty()) {
            return;
        }
        builder.setEventTime(lastArrivalMicros);
        if (data.equals("[DONE]")) {
            builder.markEnded();
            return;
        }
        JsonNode event = JsonValues.parse(incompleteData + data);
        incompleteData = event.isMissingNode() ? incompleteData + data + "\n" : "";
        if (event.isMissingNode()) {
            return;
        }
        String objectType = event.path("object").stringValue("");
        if (event.hasNonNull("error") || objectType.equals("error") || eventName.equals("error")) {
            builder.recordStreamError(JsonValues.getErrorMessage(event));
        } else if (!event.has("prompt_progress")) {
            protocol.parseEvent(event, builder);
        }
    }
}
