package dev.millrace.spring;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses STARTER =
      new ClassFileImporter()
          .importUrl(JobListener.class.getProtectionDomain().getCodeSource().getLocation());

  /** A type that is added here must be kept in later releases. */
  @Test
  void theApiIsThreeAnnotations() {
    assertThat(STARTER)
        .filteredOn(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
        .map(JavaClass::getName)
        .filteredOn(name -> !name.startsWith("dev.millrace.spring.internal."))
        .containsExactlyInAnyOrder(
            "dev.millrace.spring.JobListener",
            "dev.millrace.spring.RecurringJob",
            "dev.millrace.spring.test.MillraceSpringTest");
  }

  @Test
  void theApiNamesNoInternalType() {
    noClasses()
        .that()
        .arePublic()
        .and()
        .resideOutsideOfPackage("..internal..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.millrace..internal..")
        .check(STARTER);
  }

  @Test
  void packagesDependOneWay() {
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(STARTER);
  }

  @Test
  void applicationsShareNoVariable() {
    fields().that().areStatic().should().beFinal().check(STARTER);
  }
}
