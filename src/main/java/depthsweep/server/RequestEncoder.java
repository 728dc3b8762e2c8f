package depthsweep.server;

import static depthsweep.server.http.JsonValues.newObject;

import depthsweep.samplelog.entry.SentSampling;
import depthsweep.server.ServerProtocol.SamplingParameters;
import depthsweep.server.http.JsonValues;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds request bodies with the user's sampling parameters and {@code --extra-body}. */
record RequestEncoder(double temperature, long seed, ObjectNode extraBody) {
    /** The request fields of any dialect that alter a distribution or an answer. */
    private static final Pattern SAMPLING_FIELDS = Pattern.compile(
            "temperature|(top|min|typical)_.*|.*_penalty|(dry|xtc|dynatemp|mirostat).*|samplers|logit_bias|stop|ignore_eos"
                    + "|grammar|json_schema|(response_)?format|.*(logprobs|_probs)|max_.*tokens|n(um)?_predict");

    byte[] encode(ServerProtocol protocol, Request request) {
        double requestTemperature = switch (request.purpose()) {
            case TIMED -> temperature;
            // Some servers report probabilities after temperature scaling.
            case DISTRIBUTION -> 1;
            case ANSWER -> 0;
        };
        ObjectNode body = protocol.buildBody(request, new SamplingParameters(requestTemperature, seed));
        boolean isTimed = request.purpose() == Request.Purpose.TIMED;
        merge(body, protocol.getSamplingObject(body), isTimed ? extraBody : removeSamplingFields(extraBody));
        return JsonValues.MAPPER.writeValueAsBytes(body);
    }

    SentSampling getSentSampling(ServerProtocol protocol) {
        ObjectNode body =
                protocol.buildBody(Request.of(new Prompt.Text(""), 1), new SamplingParameters(temperature, seed));
        ObjectNode sampling = protocol.getSamplingObject(body);
        merge(body, sampling, extraBody);
        JsonNode sentTemperature = sampling.path("temperature");
        JsonNode sentSeed = sampling.path(protocol.getSeedField());
        return new SentSampling(
                sentTemperature.isNumber() ? sentTemperature.doubleValue() : null,
                sentSeed.canConvertToLong() ? sentSeed.longValue() : null);
    }

    /** Merges nested objects instead of replacing them, and moves sampling fields into {@code sampling}. */
    private static void merge(ObjectNode body, ObjectNode sampling, ObjectNode extraFields) {
        extraFields.forEachEntry((name, value) -> {
            if (body.get(name) instanceof ObjectNode nested && value instanceof ObjectNode extraObject) {
                nested.setAll(extraObject);
            } else if (name.matches("temperature|top_p|top_k|min_p|(presence|frequency)_penalty|stop")
                    || (name.equals("seed") && sampling.has(name))) {
                sampling.set(name, value);
            } else {
                body.set(name, value);
            }
        });
    }

    private static ObjectNode removeSamplingFields(ObjectNode fields) {
        ObjectNode filtered = newObject();
        fields.forEachEntry((name, value) -> {
            if (!SAMPLING_FIELDS.matcher(name).matches()) {
                filtered.set(name, value instanceof ObjectNode nested ? removeSamplingFields(nested) : value);
            }
        });
        return filtered;
    }
}
