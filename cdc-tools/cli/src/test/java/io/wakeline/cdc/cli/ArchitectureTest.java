package io.wakeline.cdc.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String ROOT = "io.wakeline.cdc";
    private static final JavaClasses ALL = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes") && !location.contains("-tests.jar"))
            .importPackages(ROOT);

    private static final String[] BASE = {
        "java..",
        "javax..",
        "org.jspecify..",
        "org.slf4j..",
        "com.google.common..",
        ROOT,
        ROOT + ".bytes",
        ROOT + ".spi..",
        ROOT + ".support.."
    };

    private static void onlyUses(String module, String... others) {
        classes()
                .that()
                .resideInAPackage(module)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(Stream.of(BASE, others, new String[] {module, ""})
                        .flatMap(Stream::of)
                        .toArray(String[]::new))
                .check(ALL);
    }

    @Test
    void theSdkDependsOnlyDownwards() {
        onlyUses(ROOT, "com.fasterxml.jackson..");
        onlyUses(ROOT + ".internal..");
        onlyUses(ROOT + ".support..");
        onlyUses(ROOT + ".spi..", ROOT + ".internal..", "com.fasterxml.jackson..");
        onlyUses(ROOT + ".logger..", ROOT + ".internal..");
        onlyUses(
                ROOT + ".extract..",
                ROOT + ".internal..",
                ROOT + ".logger",
                ROOT + ".logger.spi",
                "com.fasterxml.jackson..");
        onlyUses(ROOT + ".avro..", "org.apache.avro..");
    }

    @Test
    void theModelDependsOnNoSpi() {
        noClasses()
                .that()
                .resideInAnyPackage(ROOT, ROOT + ".bytes")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(ROOT + ".spi..", ROOT + ".internal..")
                .check(ALL);
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".bytes")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(ROOT)
                .check(ALL);
    }

    @Test
    void connectorsUseOnlyThePublicApi() {
        onlyUses(ROOT + ".postgres..", "org.postgresql..");
        onlyUses(ROOT + ".mysql..", "com.github.shyiko..", "com.github.luben..", "com.fasterxml.jackson..");
        onlyUses(ROOT + ".remote..", ROOT + ".logger", ROOT + ".logger.spi");
        onlyUses(
                ROOT + ".flink..",
                ROOT + ".logger",
                ROOT + ".logger.spi",
                ROOT + ".extract",
                ROOT + ".remote",
                "org.apache.flink..");
        onlyUses(ROOT + ".rowstore..", "org.sqlite..");
        onlyUses(ROOT + ".micrometer..", ROOT + ".extract", "io.micrometer..");
        onlyUses(
                ROOT + ".config..",
                ROOT + ".internal",
                ROOT + ".logger",
                ROOT + ".extract",
                ROOT + ".remote",
                "org.snakeyaml..");
        onlyUses(ROOT + ".debezium..", "io.debezium..", "org.apache.kafka..");
        onlyUses(ROOT + ".files..", ROOT + ".avro");
        onlyUses(
                ROOT + ".iceberg..",
                ROOT + ".extract",
                "org.apache.iceberg..",
                "org.apache.parquet..",
                "org.apache.avro.util",
                "org.roaringbitmap",
                "com.fasterxml.jackson..");
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".iceberg..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(ROOT + ".support..")
                .check(ALL);
        onlyUses(
                ROOT + ".kafka..",
                ROOT + ".avro",
                "org.apache.avro..",
                "org.apache.kafka..",
                "com.fasterxml.jackson..");
        onlyUses(
                ROOT + ".jdbc..",
                ROOT + ".logger",
                ROOT + ".logger.spi",
                ROOT + ".extract",
                "org.postgresql..",
                "com.fasterxml.jackson..");
    }

    @Test
    void theLibraryIsAGuest() {
        noClasses()
                .that()
                .resideOutsideOfPackage(ROOT + ".cli..")
                .should()
                .callMethod(Runtime.class, "addShutdownHook", Thread.class)
                .orShould()
                .callMethod(System.class, "exit", int.class)
                .orShould()
                .accessField(System.class, "out")
                .check(ALL);
    }

    @Test
    void guavaStaysOutOfPublicSignatures() {
        for (JavaClass type : ALL) {
            if (type.getModifiers().contains(JavaModifier.PUBLIC)
                    && !type.getName().contains(".internal.")) {
                assertThat(type.getMembers())
                        .filteredOn(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(JavaMember::getAllInvolvedRawTypes)
                        .noneMatch(used -> used.getName().startsWith("com.google."));
            }
        }
    }
}
