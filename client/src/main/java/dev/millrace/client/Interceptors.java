package dev.millrace.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A client's interceptors. The first to be added is the outermost. Any thread may call. */
final class Interceptors {
  private final List<JobInterceptor> all = new CopyOnWriteArrayList<>();

  /** An add, given what to do to each job's options. */
  interface Add<R> extends Function<UnaryOperator<JobOptions>, R> {}

  void add(JobInterceptor interceptor) {
    all.add(interceptor);
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  <R> R aroundAdd(String queueName, int count, Add<R> add) {
    if (all.isEmpty()) {
      return add.apply(UnaryOperator.identity());
    }
    PendingAdd pending = new PendingAdd(queueName, count);
    R result = begin(pending, add);
    pending.end(null);
    return result;
  }

  <R> CompletableFuture<R> aroundAsyncAdd(String queueName, Add<CompletableFuture<R>> add) {
    if (all.isEmpty()) {
      return add.apply(UnaryOperator.identity());
    }
    PendingAdd pending = new PendingAdd(queueName, 1);
    return begin(pending, add)
        .whenComplete(
            (result, failure) ->
                pending.end(failure instanceof CompletionException ? failure.getCause() : failure));
  }

  void aroundHandler(List<? extends Job<?>> jobs, JobInterceptor.Invocation handler)
      throws Exception {
    JobInterceptor.Invocation call = handler;
    for (int i = all.size() - 1; i >= 0; i--) {
      JobInterceptor outer = all.get(i);
      JobInterceptor.Invocation inner = call;
      call = () -> outer.aroundHandler(jobs, inner);
    }
    call.proceed();
  }

  private <R> R begin(PendingAdd pending, Add<R> add) {
    try {
      all.forEach(interceptor -> interceptor.beforeAdd(pending));
      return add.apply(pending::applyTo);
    } catch (RuntimeException | Error failure) {
      pending.end(failure);
      throw failure;
    }
  }
}
