package depthsweep.app;

import depthsweep.common.CacheDirectory;
import depthsweep.common.Digests;
import depthsweep.metrics.SweepResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Records which sweeps this user started. The markers are in the cache, so a downloaded sweep cannot supply one. */
final class TrustedSweeps {
    // The fields of formats 1 and 2, in the order in which their releases digested them.
    private static final String LEGACY_SETTINGS =
            "depths pp tg concurrency runs seed temperature corpus prompts noCache"
                    + " contextRows latencyMode warmUp extraBody postRunCommand timeoutSeconds coolDownSeconds exitOnFirstFail"
                    + " fidelity baseline snapshots";
    private static final String LEGACY_VARIANT = "name target label dialect model servedModel context apiKey";

    private TrustedSweeps() {}

    static void add(SweepResult sweep, Invocation invocation) {
        Path markerFile = getMarkerFile(sweep.getHeaderLine(), invocation);
        try {
            Files.createDirectories(markerFile.resolveSibling(""));
            Files.write(markerFile, new byte[0]);
        } catch (IOException _) {
            // Without the marker, resume asks for confirmation, as for any untrusted sweep.
        }
    }

    static boolean isTrusted(SweepResult sweep, Invocation invocation) {
        return Files.exists(getMarkerFile(sweep.getHeaderLine(), invocation));
    }

    /** Named by the digest of the header line as stored, or with its null fields for formats 1 and 2. */
    private static Path getMarkerFile(String headerLine, Invocation invocation) {
        JsonNode header = JsonMapper.shared().readTree(headerLine);
        String text = header.path("format").asInt() < 3 ? formatLegacyHeader(header) : headerLine;
        return CacheDirectory.resolve(invocation.environment()).resolve("started", Digests.sha256(List.of(text)));
    }

    private static String formatLegacyHeader(JsonNode header) {
        addNullFields(header.path("plan"), "name settings variants");
        addNullFields(header.at("/plan/settings"), LEGACY_SETTINGS);
        for (JsonNode variant : header.at("/plan/variants")) {
            addNullFields(variant, LEGACY_VARIANT);
            JsonNode target = variant.path("target");
            addNullFields(target, target.has("command") ? "kind command environment kv" : "kind");
        }
        return header.toString();
    }

    /** Keeps any other fields, so that the digest covers everything that the header's parser can read. */
    private static void addNullFields(JsonNode node, String fieldNames) {
        ObjectNode stored = node.asObject().deepCopy();
        ObjectNode fields = node.asObject().removeAll();
        Stream.of(fieldNames.split(" ")).forEach(fields::putNull);
        fields.setAll(stored);
    }
}
