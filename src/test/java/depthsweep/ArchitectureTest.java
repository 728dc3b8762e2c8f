package depthsweep;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Map.entry;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import depthsweep.plan.Dialect;
import depthsweep.samplelog.SampleLog;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("depthsweep");

    /** The layers that each may use, besides common. A layer includes the subpackages that are not layers. */
    private static final Map<String, String> USES = Map.ofEntries(
            entry("common", ""),
            entry("demo", ""),
            entry("plan", ""),
            entry("redact", "plan"),
            entry("plan.parse", "plan redact"),
            entry("samplelog.entry", "plan redact"),
            entry("series", "samplelog.entry"),
            entry("metrics", "plan samplelog.entry series"),
            entry("samplelog", "plan redact samplelog.entry metrics"),
            entry("server", "plan samplelog.entry"),
            entry("serverlog", "server"),
            entry("launch", "plan samplelog.entry server serverlog"),
            entry("telemetry", "samplelog.entry"),
            entry("snapshots", "plan samplelog.entry server"),
            entry("prompt", "plan plan.parse server"),
            entry("importing", "plan samplelog samplelog.entry metrics series server serverlog"),
            entry("analysis", "samplelog.entry series"),
            entry("report.text", "samplelog.entry series analysis"),
            entry("chart", "samplelog.entry series analysis report.text"),
            entry("report", "plan redact samplelog samplelog.entry metrics series server analysis report.text chart"),
            entry(
                    "engine",
                    "plan samplelog samplelog.entry metrics series report.text prompt server launch telemetry snapshots"),
            entry("progress", "plan samplelog.entry metrics report.text engine server"),
            entry(
                    "app",
                    "plan redact samplelog samplelog.entry metrics series prompt server launch engine progress importing analysis report.text chart report"),
            entry("cli", "plan plan.parse redact server report app demo"),
            entry("aot", "cli"));

    @Test
    void limitsDependenciesBetweenLayers() {
        LayeredArchitecture layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
        for (String name : USES.keySet()) {
            String[] nestedLayers = USES.keySet().stream()
                    .filter(other -> other.startsWith(name + "."))
                    .map(ArchitectureTest::toPattern)
                    .toArray(String[]::new);
            layers = layers.layer(name)
                    .definedBy(resideInAPackage(toPattern(name)).and(resideOutsideOfPackages(nestedLayers)));
        }
        for (Map.Entry<String, String> uses : USES.entrySet()) {
            layers = layers.whereLayer(uses.getKey()).mayOnlyAccessLayers(("common " + uses.getValue()).split(" "));
        }
        layers.ensureAllClassesAreContainedInArchitecture().check(CLASSES);
    }

    private static String toPattern(String layer) {
        return "depthsweep." + layer + "..";
    }

    @Test
    void rejectsCyclesWithinEngine() {
        slices().matching("depthsweep.engine.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void keepsSchedulingFreeOfServers() {
        noClasses()
                .that()
                .resideInAPackage("depthsweep.engine.schedule")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("depthsweep.server..", "depthsweep.launch", "depthsweep.samplelog")
                .check(CLASSES);
    }

    @Test
    void keepsServerSpecificCodeInDialects() {
        noClasses()
                .that()
                .resideOutsideOfPackage("depthsweep.server.dialect..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("depthsweep.server.dialect.*")
                .check(CLASSES);
        noClasses()
                .that()
                .resideOutsideOfPackages("depthsweep.server.dialect..", "depthsweep.plan")
                // It infers what the release of format 1 sent, which no new server affects.
                .and()
                .haveNameNotMatching(".*\\.SentSampling(\\$.*)?")
                .should()
                .accessFieldWhere(targetOwner(type(Dialect.class)))
                .check(CLASSES);
    }

    @Test
    void appendsToSampleLogOnlyInApp() {
        noClasses()
                .that()
                .resideOutsideOfPackages("depthsweep.app", "depthsweep.samplelog")
                .should()
                .callMethod(SampleLog.class, "append", List.class)
                .check(CLASSES);
    }
}
