package depthsweep.server.dialect;

import static java.util.Objects.requireNonNullElse;

import depthsweep.common.FileNames;
import depthsweep.common.UserException;
import depthsweep.plan.Dialect;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The user's options that affect detection.
 *
 * @param dialect null to detect it
 * @param model the name in reports, and in requests unless {@code servedModel} is set
 * @param contextSize for servers that take the context size in each request
 */
public record ConnectOptions(
        @Nullable Dialect dialect,
        @Nullable String model,
        @Nullable String servedModel,
        int contextSize) {
    private static final int MAX_LISTED_MODELS = 12;

    public @Nullable String getRequestedModel() {
        return servedModel == null ? model : servedModel;
    }

    /** Returns the requested model, else the only one of {@code modelIds}. */
    public String selectModel(List<String> modelIds) {
        String requestedModel = getRequestedModel();
        if (requestedModel != null) {
            return requestedModel;
        }
        if (modelIds.isEmpty()) {
            throw new UserException("The server lists no model. Load one, or set --model.");
        }
        if (modelIds.size() > 1) {
            Stream<String> names = modelIds.stream().limit(MAX_LISTED_MODELS).map(FileNames::stripDirectory);
            throw new UserException("The server lists " + modelIds.size() + " models. Choose one with --model: "
                    + String.join(", ", names.toList()));
        }
        return modelIds.getFirst();
    }

    public String formatDisplayName(String modelId) {
        String name = FileNames.stripDirectory(requireNonNullElse(model, modelId));
        return name.replaceFirst("(?s)^(?:.*[/\\\\])?(.+)\\.gguf$", "$1");
    }
}
