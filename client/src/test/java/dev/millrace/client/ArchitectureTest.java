package dev.millrace.client;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLIENT =
      new ClassFileImporter()
          .importUrl(JobClient.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void packagesDependOneWay() {
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(CLIENT);
  }

  @Test
  void onlyTheInProcessTransportNeedsTheBroker() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.InProcessTransport(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.millrace.broker..")
        .check(CLIENT);
  }

  @Test
  void theCommandLineUsesOnlyTheApi() {
    noClasses()
        .that()
        .resideInAPackage("dev.millrace.client.cli")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.millrace..internal..")
        .check(CLIENT);
  }

  @Test
  void clientsShareNoVariable() {
    fields().that().areStatic().should().beFinal().check(CLIENT);
  }
}
