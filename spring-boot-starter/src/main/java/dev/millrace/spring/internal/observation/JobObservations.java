package dev.millrace.spring.internal.observation;

import dev.millrace.client.Job;
import dev.millrace.client.JobInterceptor;
import dev.millrace.client.PendingAdd;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.List;

/**
 * Observes a client's adds and handlers. A tracer writes its context into a job's headers as the
 * job is added, and reads it from there before the handler runs.
 */
public final class JobObservations implements JobInterceptor {
  private final ObservationRegistry registry;

  public JobObservations(ObservationRegistry registry) {
    this.registry = registry;
  }

  @Override
  public void beforeAdd(PendingAdd add) {
    SenderContext<PendingAdd> context =
        new SenderContext<>((unused, name, value) -> add.header(name, value), Kind.PRODUCER);
    context.setCarrier(add);
    Observation observation =
        describe("millrace.add", context, add.queueName())
            .contextualName(add.queueName() + " add")
            .start();
    add.whenDone(
        failure -> {
          if (failure != null) {
            observation.error(failure);
          }
          observation.stop();
        });
  }

  @Override
  public void aroundHandler(List<? extends Job<?>> jobs, Invocation handler) throws Exception {
    Job<?> first = jobs.get(0);
    ReceiverContext<Job<?>> context =
        new ReceiverContext<>((job, name) -> job.headers().get(name), Kind.CONSUMER);
    context.setCarrier(first);
    describe("millrace.process", context, first.queueName())
        .contextualName(first.queueName() + " process")
        .highCardinalityKeyValue("job.id", first.id())
        .observeChecked(handler::proceed);
  }

  private Observation describe(String name, Observation.Context context, String queue) {
    return Observation.createNotStarted(name, () -> context, registry)
        .lowCardinalityKeyValue("queue", queue);
  }
}
