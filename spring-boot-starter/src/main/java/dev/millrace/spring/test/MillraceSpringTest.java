package dev.millrace.spring.test;

import dev.millrace.server.junit.MillraceServer;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.AliasFor;
import org.springframework.test.context.TestExecutionListeners;

/**
 * A {@link SpringBootTest} whose application uses a {@link MillraceServer} in memory, whatever its
 * properties say. That server is a bean, through which a test moves the clock and looks at jobs.
 *
 * <p>A commit returns only once its jobs have reached the server. After each test, the workers
 * finish their running jobs, and the server returns to the state in which the first test found it.
 * The application's database is left as it is.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@SpringBootTest
@Import(TestBrokerConfiguration.class)
@TestExecutionListeners(
    listeners = TestBrokerListener.class,
    mergeMode = TestExecutionListeners.MergeMode.MERGE_WITH_DEFAULTS)
public @interface MillraceSpringTest {
  /** See {@link SpringBootTest#properties}. */
  @AliasFor(annotation = SpringBootTest.class)
  String[] properties() default {};

  /** See {@link SpringBootTest#classes}. */
  @AliasFor(annotation = SpringBootTest.class)
  Class<?>[] classes() default {};

  /** See {@link SpringBootTest#webEnvironment}. */
  @AliasFor(annotation = SpringBootTest.class)
  SpringBootTest.WebEnvironment webEnvironment() default SpringBootTest.WebEnvironment.MOCK;
}
