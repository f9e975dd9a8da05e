package dev.millrace.cluster;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.toSet;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.millrace.broker.Commands;
import dev.millrace.cluster.node.ClusterNode;
import dev.millrace.cluster.thread.BoundedCalls;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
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
  void onlyThePackagesThatRunRaftNameRatis() {
    noClasses()
        .that()
        .resideOutsideOfPackages("..ratis", "..raft", "..replication", "..rpc", "..catalog")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.ratis..")
        .check(CLUSTER);
  }

  @Test
  void onlyTheWorkaroundsUseReflection() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..ratis")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.lang.reflect")
        .check(CLUSTER);
  }

  @Test
  void noCommandWaitsForACommitThatMayNeverCome() {
    Set<String> commands =
        Arrays.stream(Commands.class.getMethods()).map(Method::getName).collect(toSet());
    noClasses()
        .that()
        .doNotBelongToAnyOf(BoundedCalls.class)
        .should()
        .accessTargetWhere(
            describe(
                "it runs a command",
                access ->
                    access.getTargetOwner().isAssignableTo(Commands.class)
                        && commands.contains(access.getName())))
        .check(CLUSTER);
  }

  @Test
  void nodesShareNoVariable() {
    fields().that().areStatic().should().beFinal().check(CLUSTER);
  }
}
