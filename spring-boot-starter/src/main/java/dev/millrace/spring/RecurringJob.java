package dev.millrace.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method as a job at each tick of a schedule, once among all instances of the
 * application. A tick is skipped while the job of an earlier one is unfinished.
 *
 * <p>The method has no parameter, or a {@code Job<String>}. Give either {@link #cron} or {@link
 * #every}. All attributes may have placeholders, as in {@code ${report.cron}}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface RecurringJob {
  /** The name of the schedule, and of the queue that it has to itself. */
  String value();

  /** Five fields, or six with seconds first. A {@code -} removes the schedule from the broker. */
  String cron() default "";

  /** The time zone of {@link #cron}. */
  String zone() default "UTC";

  /** An interval, such as {@code 15m} or {@code PT15M}. */
  String every() default "";
}
