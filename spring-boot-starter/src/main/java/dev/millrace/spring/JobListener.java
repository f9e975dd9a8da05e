package dev.millrace.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean's method the handler of a queue's jobs. The job completes when the method returns,
 * and uses an attempt when it throws.
 *
 * <p>The method has one parameter: the payload, a {@code Job} of it, or a {@code List} of either,
 * which gets a batch of jobs. What a method for a single job returns is the job's result. The
 * properties under {@code millrace.listener} and {@code millrace.queues} set up its worker.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface JobListener {
  /** The queue's name. It may have placeholders, as in {@code ${mail.queue}}. */
  String value();
}
