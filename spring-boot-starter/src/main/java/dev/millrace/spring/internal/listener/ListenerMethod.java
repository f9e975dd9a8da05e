package dev.millrace.spring.internal.listener;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.Job;
import dev.millrace.client.JobQueue;
import dev.millrace.client.WorkerBuilder;
import dev.millrace.spring.internal.config.SetupException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/** A bean's method whose signature has been checked, and the way to call it with jobs. */
final class ListenerMethod {
  private static final String PARAMETERS =
      "Give it one parameter: the payload, a Job<Payload>, or a List of either.";

  private final Object bean;
  private final String description;
  private final Method invocable;
  private final boolean takesNothing;
  private final boolean takesList;
  private final boolean takesJobs;
  private final Type payloadType;

  /**
   * @param bean may be a proxy, through which the method is then called
   * @param recurring whether a schedule adds its jobs, whose payload is an empty string
   */
  ListenerMethod(Object bean, Class<?> beanClass, Method method, boolean recurring) {
    this.bean = bean;
    description =
        (recurring ? "@RecurringJob " : "@JobListener ")
            + beanClass.getName()
            + "."
            + method.getName();
    int parameters = method.getParameterCount();
    takesNothing = recurring && parameters == 0;
    if (!takesNothing && parameters != 1 && !recurring) {
      throw mistake("has " + parameters + " parameters", PARAMETERS);
    }
    ResolvableType type =
        takesNothing
            ? ResolvableType.forClass(String.class)
            : ResolvableType.forMethodParameter(method, 0, beanClass);
    takesList = type.resolve() == List.class;
    type = takesList ? type.getGeneric() : type;
    takesJobs = type.resolve() == Job.class;
    type = takesJobs ? type.getGeneric() : type;
    if (recurring && !takesNothing) {
      if (parameters > 1 || takesList || !takesJobs || type.resolve() != String.class) {
        throw mistake("takes a payload", "Give it no parameter, or one Job<String>.");
      }
    }
    payloadType = concrete(type).getType();
    requireSynchronous(beanClass, method);
    if (takesList && method.getReturnType() != void.class) {
      throw mistake(
          "takes a batch and returns a value",
          "Make it void. To give each job a result, take a List<Job<Payload>> and call complete.");
    }
    invocable = invocable(method);
  }

  TypeReference<Object> payloadType() {
    return new TypeReference<>() {
      @Override
      public Type getType() {
        return payloadType;
      }
    };
  }

  WorkerBuilder<Object> workerOf(JobQueue<Object> queue, int batchSize) {
    if (takesList) {
      return queue.batchWorker(
          batchSize, jobs -> call(takesJobs ? jobs : jobs.stream().map(Job::payload).toList()));
    }
    return queue.worker(
        job -> {
          Object result = takesNothing ? call() : call(takesJobs ? job : job.payload());
          if (result != null) {
            job.complete(result);
          }
        });
  }

  SetupException mistake(String problem, String remedy) {
    return new SetupException(description + " " + problem + ".", remedy);
  }

  @Override
  public String toString() {
    return description;
  }

  private @Nullable Object call(Object... arguments) throws Exception {
    try {
      return invocable.invoke(bean, arguments);
    } catch (InvocationTargetException e) {
      // The job records what the method threw, and not the wrapper.
      ReflectionUtils.rethrowException(e.getTargetException());
      throw e;
    }
  }

  /** Replaces type variables and wildcards, which Jackson would read as maps, by their classes. */
  private ResolvableType concrete(ResolvableType type) {
    Class<?> raw = type.resolve();
    if (raw == null) {
      throw mistake("does not say the type of its payload", PARAMETERS);
    }
    if (raw == Job.class) {
      throw mistake("has a Job inside its payload", PARAMETERS);
    }
    if (!type.hasGenerics()) {
      return ResolvableType.forClass(raw);
    }
    return ResolvableType.forClassWithGenerics(
        raw,
        Arrays.stream(type.getGenerics())
            .map(each -> each.resolve() == null ? ResolvableType.forClass(Object.class) : each)
            .map(this::concrete)
            .toArray(ResolvableType[]::new));
  }

  private void requireSynchronous(Class<?> beanClass, Method method) {
    if (Stream.of(Future.class, CompletionStage.class, Publisher.class)
            .anyMatch(later -> later.isAssignableFrom(method.getReturnType()))
        || AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class)) {
      throw mistake(
          "is asynchronous, so its job would complete before the work is done",
          "Do the work before it returns, and raise millrace.listener.concurrency for more at once.");
    }
  }

  private Method invocable(Method method) {
    int modifiers = method.getModifiers();
    if (Modifier.isStatic(modifiers)) {
      throw mistake("is static", "Make it an instance method.");
    }
    if (AopUtils.isCglibProxy(bean)
        && (Modifier.isFinal(modifiers) || Modifier.isPrivate(modifiers))) {
      throw mistake(
          "cannot be called through its bean's proxy", "Make it neither private nor final.");
    }
    try {
      Method found = AopUtils.selectInvocableMethod(method, bean.getClass());
      ReflectionUtils.makeAccessible(found);
      return found;
    } catch (IllegalStateException e) {
      throw mistake(
          "is not in an interface of its bean's proxy",
          "Declare it in one, or set spring.aop.proxy-target-class=true.");
    }
  }
}
