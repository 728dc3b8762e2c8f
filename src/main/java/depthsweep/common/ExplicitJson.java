package depthsweep.common;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import tools.jackson.databind.json.JsonMapper;

/** JSON for external formats: a public getX or isX method of a record does not become a field. */
public final class ExplicitJson {
    public static final JsonMapper MAPPER = JsonMapper.builder()
            .changeDefaultVisibility(visibility ->
                    visibility.withGetterVisibility(Visibility.NONE).withIsGetterVisibility(Visibility.NONE))
            .build();

    private ExplicitJson() {}
}
