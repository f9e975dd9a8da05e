package dev.millrace.server.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * Gives a JUnit 5 or 6 class a fresh server for each test, in every field and parameter of the type
 * {@link MillraceServer}.
 *
 * <p>Each test gets a server of its own, unless one is needed before the test: by a static field, a
 * constructor or a {@code BeforeAll} method. Tests then take turns on that one, and it is
 * {@linkplain MillraceServer#reset reset} around each, to what was set up outside the tests. The
 * server in a static field lasts as long as the JVM, because a cached Spring context may outlive
 * the class.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ExtendWith(MillraceExtension.class)
// JUnit before 5.12 needs a value, and a lock for reading holds nobody up.
@ResourceLock(value = "dev.millrace", mode = ResourceAccessMode.READ, providers = ServerLocks.class)
public @interface MillraceTest {
  /** What clients must authenticate with. By default they need not. */
  String password() default "";

  /** Whether to act as a cluster of one node. */
  boolean cluster() default false;

  /** Whether time stands still until {@link MillraceServer#advance}. By default it also runs. */
  boolean manualClock() default false;

  /** Decides random replies and the order of keys. */
  long seed() default 0;

  /** See {@link MillraceServerBuilder#patience}. */
  int patienceSeconds() default MillraceServerBuilder.DEFAULT_PATIENCE_SECONDS;

  /** Settings, each a name, a space and a value: {@code "notify-keyspace-events Ex"}. */
  String[] config() default {};
}
