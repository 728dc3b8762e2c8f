package depthsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.demo.TinyModel;
import depthsweep.testing.CliRunner;
import depthsweep.testing.MockServerConfig;
import depthsweep.testing.RealPrograms;
import depthsweep.testing.SimulatedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks that the documented commands run, the documented plans load and the links resolve. */
@Isolated
class DocsTest {
    @TempDir
    Path directory;

    static List<Path> listPages() throws IOException {
        try (Stream<Path> docs = Files.list(Path.of("docs"))) {
            return Stream.concat(Stream.of(Path.of("README.md"), Path.of("CHANGELOG.md")), docs.sorted())
                    .toList();
        }
    }

    private static Stream<MatchResult> findMatches(String regex, Path page) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(page).replace("\r", ""))
                .results();
    }

    private static List<String> extractCodeBlocks(String language, Path page) throws IOException {
        return findMatches("(?s)```" + language + "\n(.*?)```", page)
                .map(block -> block.group(1))
                .toList();
    }

    /** Runs each page's commands in order, in one directory. */
    @Test
    void runsDocumentedCommands() throws IOException {
        int commandCount = 0;
        for (Path page : listPages()) {
            Path checkout = createCheckout(String.valueOf(page.getFileName()));
            String script = String.join("", extractCodeBlocks("sh", page)).replace("\\\n", "");
            for (String line : script.lines().toList()) {
                if (line.matches("(\\./)?depthsweep .*")) {
                    assertCommandSucceeds(line.replaceFirst("^\\S+ +", "").replaceFirst(" +#.*", ""), checkout);
                    commandCount++;
                }
            }
        }
        assertThat(commandCount).isGreaterThan(5);
    }

    private static void assertCommandSucceeds(String command, Path checkout) {
        if (command.matches("(compare|report|resume) .*")) {
            assertThat(runCommand(command, checkout)).as(command).containsPattern("tg\\d+ @ d\\d+");
            return;
        }
        // The dry run validates the documented sizes, which are too slow to measure.
        String dryRun = runCommand(appendOptions(command, "--dry-run"), checkout);
        int variantCount = countVariants(dryRun);
        if (!command.contains("--dry-run")) {
            String unsized = command.replaceAll(" --(depth|pp|tg|runs)( +[^-\\s]\\S*)+", "");
            String result = runCommand(appendOptions(unsized, "--depth 0 256 --pp 128 --runs 1"), checkout);
            assertThat(result.lines().filter(line -> line.matches(".*\\| +pp128 @ d256( \\[.*])? +\\| +\\d.*")))
                    .as("%s%n%s", command, result)
                    .hasSize(variantCount);
        }
    }

    private static String appendOptions(String command, String options) {
        return command.contains(" -- ") ? command.replace(" -- ", " " + options + " -- ") : command + " " + options;
    }

    private static String runCommand(String command, Path checkout) {
        var cli = new CliRunner(checkout);
        cli.environment.put(
                "PATH", String.valueOf(RealPrograms.locateLlamaServer().getParent()));
        if (!command.startsWith("demo") && !command.contains(" -- ")) {
            cli.simulateServer(new MockServerConfig());
        }
        List<String> arguments = Stream.of(command.split(" +"))
                .map(DocsTest::substitutePlaceholder)
                .toList();
        return cli.run(arguments.getFirst(), arguments.subList(1, arguments.size()))
                .assertExitStatus(0)
                .out();
    }

    private static String substitutePlaceholder(String argument) {
        return switch (argument) {
            case "llama-server" -> RealPrograms.locateLlamaServer().toString();
            case "model.gguf" ->
                RealPrograms.getModelFile(TinyModel.Layout.DENSE).toString();
            default -> argument;
        };
    }

    /** Also asserts that {@code dryRun} has one command or URL per variant, and nonzero token totals. */
    private static int countVariants(String dryRun) {
        List<String> targets =
                dryRun.lines().filter(line -> line.startsWith("  ")).toList();
        assertThat(targets).allMatch(line -> line.matches(".*(llama-server.* -m \\S+|server at http://).*"));
        assertThat(dryRun)
                .doesNotContain("${")
                .containsPattern("(?m)^" + targets.size() + " variants? x .* about [1-9][\\d,]* prompt tokens");
        return targets.size();
    }

    private Path createCheckout(String name) throws IOException {
        Path checkout = directory.resolve(name);
        Files.createDirectories(checkout.resolve("sweeps"));
        PathUtils.copyDirectory(Path.of("sweeps", "published"), checkout.resolve("sweeps/published"));
        try (var plans = Files.newDirectoryStream(Path.of("sweeps"), "*.yaml")) {
            for (Path plan : plans) {
                Files.copy(plan, checkout.resolve(plan));
            }
        }
        return checkout;
    }

    @Test
    void loadsDocumentedPlans() throws IOException {
        List<String> plans = extractCodeBlocks("yaml", Path.of("docs", "plans.md"));
        assertThat(plans).isNotEmpty();
        for (String plan : plans) {
            Files.writeString(directory.resolve("plan.yaml"), plan);
            var cli = new CliRunner(directory);
            SimulatedServer server = cli.simulateServer(new MockServerConfig());

            String dryRun =
                    cli.run("run plan.yaml --dry-run").assertExitStatus(0).out();

            assertThat(countVariants(dryRun)).as(plan).isGreaterThan(1);
            assertThat(server.getRequests()).isEmpty();
        }
    }

    @ParameterizedTest
    @MethodSource("listPages")
    void resolvesLinks(Path page) throws IOException {
        for (MatchResult link :
                findMatches("]\\((?!https?:)([^)#]*)#?([^)]*)\\)", page).toList()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (!link.group(2).isEmpty()) {
                assertThat(findMatches("(?m)^#+ (.*)", target).map(heading -> toAnchor(heading.group(1))))
                        .contains(link.group(2));
            }
        }
    }

    private static String toAnchor(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }
}
