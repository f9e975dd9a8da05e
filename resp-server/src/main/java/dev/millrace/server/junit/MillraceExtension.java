package dev.millrace.server.junit;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstancePostProcessor;
import org.junit.jupiter.api.extension.TestInstancePreConstructCallback;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** Does what {@link MillraceTest} says, with only the calls that JUnit 5 and 6 both have. */
final class MillraceExtension
    implements BeforeAllCallback,
        TestInstancePreConstructCallback,
        TestInstancePostProcessor,
        BeforeEachCallback,
        AfterEachCallback,
        InvocationInterceptor,
        ParameterResolver {
  private static final Namespace NAMESPACE = Namespace.create(MillraceExtension.class);

  /** A server that closes with the class or test that first asked for it. */
  @SuppressWarnings("deprecation") // Before 5.13, JUnit closes nothing else.
  private record Owned(MillraceServer server, ExtensionContext owner)
      implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    @Override
    public void close() {
      server.close();
    }
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    fillStaticFields(context).ifPresent(server -> server.turns.expectSetUp());
  }

  // With one instance for a class, Spring starts its context before any BeforeAll callback.
  @Override
  public void preConstructTestInstance(TestInstanceFactoryContext test, ExtensionContext context) {
    beforeAll(context);
  }

  @Override
  public void postProcessTestInstance(Object instance, ExtensionContext context) {
    if (context.getTestInstanceLifecycle().orElse(Lifecycle.PER_METHOD) == Lifecycle.PER_CLASS) {
      fillInstanceFields(instance, context);
    }
  }

  @Override
  public void beforeEach(ExtensionContext context) throws InterruptedException {
    Optional<MillraceServer> shared =
        fillStaticFields(context)
            .or(() -> owned(context).filter(it -> !it.owner().equals(context)).map(Owned::server));
    if (shared.isPresent()) {
      MillraceServer server = shared.get();
      server.turns.acquire();
      context.getStore(NAMESPACE).put(context.getUniqueId(), server);
      server.turns.prepare();
    }
    for (Object instance : context.getRequiredTestInstances().getAllInstances()) {
      fillInstanceFields(instance, context);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    MillraceServer shared =
        context.getStore(NAMESPACE).remove(context.getUniqueId(), MillraceServer.class);
    if (shared != null) {
      shared.turns.release();
    }
  }

  @Override
  public void interceptBeforeAllMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> method,
      ExtensionContext context)
      throws Throwable {
    Optional<SharedServerAccess> turns = turns(context);
    if (turns.isPresent()) {
      turns.get().runClassMethod(invocation::proceed);
    } else {
      invocation.proceed();
    }
  }

  @Override
  public void interceptAfterAllMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> method,
      ExtensionContext context)
      throws Throwable {
    interceptBeforeAllMethod(invocation, method, context);
  }

  @Override
  public void interceptDynamicTest(
      Invocation<Void> invocation, DynamicTestInvocationContext test, ExtensionContext context)
      throws Throwable {
    Optional<SharedServerAccess> turns = turns(context);
    if (turns.isPresent()) {
      turns.get().runDynamicTest(invocation::proceed);
    } else {
      invocation.proceed();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == MillraceServer.class;
  }

  @Override
  public MillraceServer resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return server(context);
  }

  /** The access to this context's server, if it has asked for one. */
  private static Optional<SharedServerAccess> turns(ExtensionContext context) {
    return fillStaticFields(context)
        .or(() -> owned(context).map(Owned::server))
        .map(server -> server.turns);
  }

  private static Optional<Owned> owned(ExtensionContext context) {
    return Optional.ofNullable(context.getStore(NAMESPACE).get(options(context), Owned.class));
  }

  /** A store also sees what the contexts around its own have put. */
  private static MillraceServer server(ExtensionContext context) {
    return fillStaticFields(context)
        .orElseGet(
            () ->
                context
                    .getStore(NAMESPACE)
                    .getOrComputeIfAbsent(
                        options(context), key -> new Owned(start(key), context), Owned.class)
                    .server());
  }

  /**
   * Fills a class's static fields, and returns their server. It is synchronized because classes
   * that inherit one field may run in parallel.
   */
  private static synchronized Optional<MillraceServer> fillStaticFields(ExtensionContext context) {
    MillraceServer server = null;
    MillraceTest options = options(context);
    for (Field field : testClasses(context).flatMap(type -> fields(type, true).stream()).toList()) {
      if (!optionsOf(field.getDeclaringClass()).orElse(options).equals(options)) {
        throw new ExtensionConfigurationException(
            "@MillraceTest cannot have other options here than on the class that shares " + field);
      }
      MillraceServer present =
          (MillraceServer)
              ReflectionSupport.tryToReadFieldValue(field, null).toOptional().orElse(null);
      if (server == null) {
        server = present == null ? start(options) : present;
      }
      if (present == null) {
        write(field, null, server);
      }
    }
    return Optional.ofNullable(server);
  }

  private static void fillInstanceFields(Object instance, ExtensionContext context) {
    fields(instance.getClass(), false).forEach(field -> write(field, instance, server(context)));
  }

  static List<Field> fields(Class<?> type, boolean statics) {
    Predicate<Field> wanted =
        field ->
            field.getType() == MillraceServer.class
                && Modifier.isStatic(field.getModifiers()) == statics
                && (statics || !Modifier.isFinal(field.getModifiers()));
    return ReflectionSupport.findFields(type, wanted, HierarchyTraversalMode.TOP_DOWN);
  }

  private static void write(Field field, @Nullable Object instance, MillraceServer server) {
    field.setAccessible(true);
    try {
      field.set(instance, server);
    } catch (IllegalAccessException e) {
      throw new ExtensionConfigurationException("@MillraceTest cannot set " + field, e);
    }
  }

  /** The test's class, then those that it is nested in. */
  private static Stream<Class<?>> testClasses(ExtensionContext context) {
    return Stream.concat(
            context.getTestClass().stream(),
            context.getParent().stream().flatMap(MillraceExtension::testClasses))
        .distinct();
  }

  private static MillraceTest options(ExtensionContext context) {
    return testClasses(context).flatMap(type -> optionsOf(type).stream()).findFirst().orElseThrow();
  }

  private static Optional<MillraceTest> optionsOf(Class<?> type) {
    return AnnotationSupport.findAnnotation(type, MillraceTest.class);
  }

  private static MillraceServer start(MillraceTest options) {
    MillraceServerBuilder builder =
        MillraceServer.builder().password(options.password()).seed(options.seed());
    builder.patience(Duration.ofSeconds(options.patienceSeconds()));
    if (options.cluster()) {
      builder.cluster();
    }
    if (options.manualClock()) {
      builder.manualClock();
    }
    for (String setting : options.config()) {
      String[] parts = setting.strip().split("\\s+", 2);
      builder.config(parts[0], parts.length == 2 ? parts[1] : "");
    }
    return builder.start();
  }
}
