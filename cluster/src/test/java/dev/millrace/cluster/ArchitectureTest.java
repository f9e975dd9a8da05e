package dev.millrace.cluster;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.millrace.cluster.node.ClusterNode;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLUSTER =
      new ClassFileImporter()
          .importUrl(ClusterNode.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void packagesDependOneWay() {
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(CLUSTER);
  }

  @Test
  void nodesShareNoVariable() {
    fields().that().areStatic().should().beFinal().check(CLUSTER);
  }
}
