package dev.millrace.server.junit;

import static java.util.stream.Collectors.toSet;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.parallel.ResourceLocksProvider;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * Tells JUnit what must not run in parallel. JUnit runs a class or method that holds such a lock
 * wholly on one thread. JUnit before 5.12 never loads this class.
 */
final class ServerLocks implements ResourceLocksProvider {
  /**
   * Without a lock for the class, an application context that starts with it could write during
   * another class's test.
   */
  @Override
  public Set<Lock> provideForClass(Class<?> testClass) {
    return MillraceExtension.fields(testClass, true).stream()
        .map(field -> new Lock(field.toString()))
        .collect(toSet());
  }

  @Override
  public Set<Lock> provideForNestedClass(List<Class<?>> enclosingTypes, Class<?> testClass) {
    return provideForClass(testClass);
  }

  /**
   * A factory that waited for dynamic tests on other threads would be given other tests to run
   * meanwhile, and those would wait for the factory's turn to end.
   */
  @Override
  public Set<Lock> provideForMethod(
      List<Class<?>> enclosingTypes, Class<?> testClass, Method testMethod) {
    return AnnotationSupport.isAnnotated(testMethod, TestFactory.class)
        ? Set.of(new Lock(testClass.getName() + "#" + testMethod.getName()))
        : Set.of();
  }
}
