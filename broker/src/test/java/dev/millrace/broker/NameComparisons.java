package dev.millrace.broker;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import dev.millrace.broker.internal.command.CommandSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the methods that read a command's name and also compare or look up text. */
final class NameComparisons {
  // A switch on a string calls equals.
  private static final Set<String> COMPARING =
      Set.of("equals", "equalsIgnoreCase", "startsWith", "endsWith", "contains", "matches");
  private static final Set<String> LOOKING_UP = Set.of("get", "getOrDefault", "containsKey");

  private NameComparisons() {}

  /** Each method as {@code Class.method}. A lambda counts as part of the method around it. */
  static List<String> in(JavaClasses classes) {
    return classes.stream()
        .flatMap(type -> type.getCodeUnits().stream())
        .filter(NameComparisons::comparesName)
        .map(method -> method.getOwner().getSimpleName() + "." + method.getName())
        .toList();
  }

  private static boolean comparesName(JavaCodeUnit method) {
    Set<JavaAccess<?>> accesses = method.getAccessesFromSelf();
    return accesses.stream().anyMatch(NameComparisons::readsName)
        && accesses.stream().anyMatch(NameComparisons::compares);
  }

  private static boolean readsName(JavaAccess<?> access) {
    return access.getTargetOwner().isEquivalentTo(CommandSpec.class)
        && access.getName().equals("name");
  }

  private static boolean compares(JavaAccess<?> access) {
    return COMPARING.contains(access.getName())
        || (LOOKING_UP.contains(access.getName())
            && access.getTargetOwner().isAssignableTo(Map.class));
  }
}
