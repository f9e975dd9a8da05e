package dev.millrace.spring.internal.listener;

import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;
import static org.springframework.core.annotation.AnnotatedElementUtils.hasAnnotation;

import dev.millrace.client.Schedule;
import dev.millrace.spring.JobListener;
import dev.millrace.spring.RecurringJob;
import java.lang.reflect.Method;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils.MethodFilter;

/** Finds the annotated methods of a context's beans, lazy ones too. */
final class ListenerScanner {
  private static final MethodFilter ANNOTATED =
      method ->
          hasAnnotation(method, JobListener.class) || hasAnnotation(method, RecurringJob.class);

  private final ConfigurableListableBeanFactory beans;
  private final Environment environment;
  private final Map<String, Listener> byQueue = new LinkedHashMap<>();

  private ListenerScanner(ConfigurableListableBeanFactory beans, Environment environment) {
    this.beans = beans;
    this.environment = environment;
  }

  static List<Listener> scan(ConfigurableListableBeanFactory beans, Environment environment) {
    ListenerScanner scanner = new ListenerScanner(beans, environment);
    for (String name : beans.getBeanNamesForType(Object.class)) {
      if (!ScopedProxyUtils.isScopedTarget(name)) {
        scanner.scanBean(name);
      }
    }
    return List.copyOf(scanner.byQueue.values());
  }

  private void scanBean(String name) {
    Class<?> target = AutoProxyUtils.determineTargetClass(beans, name);
    if (target == null
        || target.getName().startsWith("org.springframework.")
        || !AnnotationUtils.isCandidateClass(target, JobListener.class)) {
      return;
    }
    Class<?> type = ClassUtils.getUserClass(target);
    for (Method method : MethodIntrospector.selectMethods(type, ANNOTATED)) {
      JobListener listener = findMergedAnnotation(method, JobListener.class);
      if (listener != null) {
        ListenerMethod handler = new ListenerMethod(beans.getBean(name), type, method, false);
        add(new Listener(resolve(listener.value(), handler), handler, false, null));
      }
      RecurringJob job = findMergedAnnotation(method, RecurringJob.class);
      if (job != null) {
        ListenerMethod handler = new ListenerMethod(beans.getBean(name), type, method, true);
        add(new Listener(resolve(job.value(), handler), handler, true, scheduleOf(job, handler)));
      }
    }
  }

  private void add(Listener listener) {
    if (listener.queue().isBlank()) {
      throw listener.method().mistake("names no queue", "Give its annotation a name.");
    }
    Listener rival = byQueue.putIfAbsent(listener.queue(), listener);
    if (rival != null) {
      throw listener
          .method()
          .mistake(
              "has the same queue, " + listener.queue() + ", as " + rival.method(),
              "Each job goes to only one method, so give each its own queue.");
    }
  }

  private @Nullable Schedule scheduleOf(RecurringJob job, ListenerMethod handler) {
    String cron = resolve(job.cron(), handler);
    String every = resolve(job.every(), handler);
    if (cron.isEmpty() == every.isEmpty()) {
      throw handler.mistake("must have either cron or every", "Give exactly one of them.");
    }
    if (cron.equals("-")) {
      return null;
    }
    try {
      return cron.isEmpty()
          ? Schedule.every(DurationStyle.detectAndParse(every))
          : Schedule.cron(cron, ZoneId.of(resolve(job.zone(), handler)));
    } catch (IllegalArgumentException | DateTimeException e) {
      throw handler.mistake(
          "has a schedule that cannot be read: " + e.getMessage(),
          "Write an interval such as 15m, and a zone such as Europe/Paris.");
    }
  }

  private String resolve(String text, ListenerMethod handler) {
    try {
      return environment.resolveRequiredPlaceholders(text);
    } catch (IllegalArgumentException e) {
      throw handler.mistake("has a placeholder without a value: " + text, "Set that property.");
    }
  }
}
