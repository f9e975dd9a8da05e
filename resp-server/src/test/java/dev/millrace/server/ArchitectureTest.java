package dev.millrace.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses SERVER =
      new ClassFileImporter()
          .importUrl(RespServer.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void packagesDependOneWay() {
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(SERVER);
  }

  @Test
  void theCodecKnowsNeitherSocketsNorTheEngine() {
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.server.codec")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.netty.channel..",
            "dev.millrace.broker.internal.command..",
            "dev.millrace.broker.internal.engine..",
            "dev.millrace.broker.internal.session..")
        .check(SERVER);
  }

  @Test
  void serversShareNoVariable() {
    fields().that().areStatic().should().beFinal().check(SERVER);
  }
}
