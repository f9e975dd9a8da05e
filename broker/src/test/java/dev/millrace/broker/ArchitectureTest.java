package dev.millrace.broker;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses BROKER =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.millrace.broker");

  @Test
  void packagesDependOneWay() {
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(BROKER);
  }

  /** What other code must know of a command belongs in its {@code Declaration}. */
  @Test
  void noCodeKnowsACommandByName() {
    // These select commands by what a user has given, such as an ACL rule, and not by a fixed name.
    assertThat(NameComparisons.in(BROKER))
        .containsExactlyInAnyOrder(
            "CommandTable.narrow",
            "CommandTable.rename",
            "CommandTable.enabled",
            "CommandRules.allow",
            "CommandRules.checkName",
            "Rule.names",
            "AclCommands.categories",
            "CommandCommands.listFilter");
  }

  @Test
  void luaKnowsNoBroker() {
    DescribedPredicate<JavaClass> restOfBroker =
        JavaClass.Predicates.resideInAPackage("dev.millrace..")
            .and(JavaClass.Predicates.resideOutsideOfPackage("..lua.."));
    noClasses()
        .that()
        .resideInAPackage("..lua..")
        .should()
        .dependOnClassesThat(restOfBroker)
        .check(BROKER);
  }

  @Test
  void aBrokerInMemoryNeedsNoBlockFiles() {
    noClasses()
        .that()
        .resideOutsideOfPackages("..journal.chronicle", "..disk.blocks")
        .and()
        .doNotBelongToAnyOf(DataCheck.class)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..disk.blocks")
        .check(BROKER);
  }

  @Test
  void onlyItsJournalNamesChronicle() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..journal.chronicle")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("net.openhft..")
        .check(BROKER);
  }

  @Test
  void brokersShareNoVariable() {
    fields().that().areStatic().should().beFinal().check(BROKER);
  }
}
