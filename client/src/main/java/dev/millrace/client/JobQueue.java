package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.internal.outbox.Outbox;
import dev.millrace.client.internal.payload.Codec;
import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A named queue, plain or sharded, whose payloads are of one type. Any thread may call. */
public final class JobQueue<T> {
  final JobClient client;
  final Codec<T> codec;
  final Partitions partitions;
  final DeferredAdds deferredAdds;
  private final String name;

  JobQueue(JobClient client, String name, Partitions partitions, Codec<T> codec) {
    this.partitions = partitions;
    this.client = client;
    this.name = name;
    this.codec = codec;
    deferredAdds = new DeferredAdds(name, partitions.keys);
  }

  public String name() {
    return name;
  }

  /** The keys that hold its jobs: those of a sharded queue's partitions, or else its name. */
  public List<String> keys() {
    return partitions.keys.get();
  }

  /** Returns the job's id, once the job is durable. */
  public String add(T payload) {
    return add(payload, JobOptions.defaults());
  }

  /**
   * Returns the job's id, or that of the job which made this one needless. {@link #tryAdd} tells
   * the two apart.
   *
   * @throws IllegalStateException if it was to replace a job that is running
   */
  public String add(T payload, JobOptions options) {
    Outbox outbox = client.outbox.inTransaction();
    return client.interceptors.aroundAdd(
        name,
        1,
        amend ->
            outbox != null
                ? store(outbox, payload, amend.apply(options))
                : idIn(sendAndWait(payload, amend.apply(options), false), options));
  }

  /**
   * As {@link #add}, without waiting, except to find the job to replace in a sharded queue. Stages
   * that depend on the future must not block.
   */
  public CompletableFuture<String> addAsync(T payload, JobOptions options) {
    Outbox outbox = client.outbox.inTransaction();
    return client.interceptors.aroundAsyncAdd(
        name,
        amend ->
            outbox != null
                ? CompletableFuture.completedFuture(store(outbox, payload, amend.apply(options)))
                : sendAsync(payload, amend.apply(options), false)
                    .thenApply(reply -> idIn(reply, options)));
  }

  /** As {@link #add}, and says whether the job was added, or why not. */
  public AddResult tryAdd(T payload, JobOptions options) {
    OutboxWrites.requireNoTransaction(client);
    return client.interceptors.aroundAdd(
        name, 1, amend -> AddResult.of(sendAndWait(payload, amend.apply(options), true)));
  }

  /** As {@link #addAsync}, and says whether the job was added, or why not. */
  public CompletableFuture<AddResult> tryAddAsync(T payload, JobOptions options) {
    OutboxWrites.requireNoTransaction(client);
    return client.interceptors.aroundAsyncAdd(
        name, amend -> sendAsync(payload, amend.apply(options), true).thenApply(AddResult::of));
  }

  public List<String> addAll(Collection<? extends T> payloads) {
    return addJobs(
        payloads.stream().map(payload -> new NewJob<T>(payload, JobOptions.defaults())).toList());
  }

  /**
   * Adds jobs in order, and returns their ids. Up to 1,000 jobs and 8 MB are added all or not at
   * all; of more, or in a sharded queue, some may have been added when this throws.
   *
   * @throws IllegalStateException if one was to replace a job that is running; the others are added
   */
  public List<String> addJobs(Collection<NewJob<T>> jobs) {
    return client.interceptors.aroundAdd(
        name, jobs.size(), amend -> addInOrder(amended(jobs, amend)));
  }

  private List<NewJob<T>> amended(Collection<NewJob<T>> jobs, UnaryOperator<JobOptions> amend) {
    return client.interceptors.isEmpty()
        ? List.copyOf(jobs)
        : jobs.stream()
            .map(job -> new NewJob<>(job.payload(), amend.apply(job.options())))
            .toList();
  }

  private List<String> addInOrder(List<NewJob<T>> all) {
    Outbox outbox = client.outbox.inTransaction();
    if (outbox != null) {
      return all.stream().map(job -> store(outbox, job.payload(), job.options())).toList();
    }
    List<String> ids = new ArrayList<>(all.size());
    for (Response reply : BulkAdd.of(this, all, false)) {
      ids.add(idIn(reply, all.get(ids.size()).options()));
    }
    return ids;
  }

  /** As {@link #addJobs}, and says of each job whether it was added, or why not. */
  public List<AddResult> tryAddJobs(Collection<NewJob<T>> jobs) {
    OutboxWrites.requireNoTransaction(client);
    return client.interceptors.aroundAdd(
        name,
        jobs.size(),
        amend -> BulkAdd.of(this, amended(jobs, amend), true).stream().map(AddResult::of).toList());
  }

  /** Empty if the job is unknown, or has been trimmed. */
  public Optional<JobDetails<T>> get(String id) {
    return call(onJob("JOB.GET", id)).optional().map(map -> new JobDetails<>(this, map));
  }

  /** Up to {@code count} jobs in this state, from offset 0 or a page's next offset. */
  public Page<JobDetails<T>> list(JobState state, long offset, int count) {
    return page(offset, count, key -> listing(key, state));
  }

  /** As {@link #list(JobState, long, int)}, for the jobs with this name. */
  public Page<JobDetails<T>> list(JobState state, String jobName, long offset, int count) {
    return page(offset, count, key -> listing(key, state).add("NAME").add(jobName));
  }

  /** What the job's handlers have logged, oldest first. */
  public List<String> logs(String id) {
    return call(onJob("JOB.LOGS", id)).items().stream().map(Response::text).toList();
  }

  /** The job's attempts, oldest first: the very first, and the latest nine. */
  public List<JobAttempt> history(String id) {
    return call(onJob("JOB.HISTORY", id)).items().stream().map(JobAttempt::of).toList();
  }

  /** How many jobs are in each state. */
  public Map<JobState, Long> counts() {
    Map<JobState, Long> counts = new EnumMap<>(JobState.class);
    for (Response map : partitions.callEach("QUEUE.COUNTS")) {
      for (JobState state : JobState.values()) {
        counts.merge(state, map.field(state.toString()).number(), Long::sum);
      }
    }
    return counts;
  }

  /**
   * Completes when the job has completed, has failed for good, was cancelled or is gone. Stages
   * that depend on it run in the common pool, and may call the client.
   */
  @SuppressWarnings("UnnecessaryMethodReference") // It hides the pool from the future.
  public CompletableFuture<JobOutcome> outcome(String id) {
    CompletableFuture<JobOutcome> watched = client.watcherOf(partitions.locate(id)).watch(id);
    // Given the pool itself, a future starts a thread for each task on a machine with two cores.
    CompletableFuture<JobOutcome> dispatched =
        watched.whenCompleteAsync((outcome, failure) -> {}, ForkJoinPool.commonPool()::execute);
    var unused = dispatched.whenComplete((outcome, failure) -> watched.cancel(false));
    return dispatched;
  }

  /**
   * Waits for the job's {@link #outcome}.
   *
   * @throws TimeoutException if it has none in time; the job goes on
   */
  public JobOutcome await(String id, Duration timeout)
      throws InterruptedException, TimeoutException {
    CompletableFuture<JobOutcome> outcome = client.watcherOf(partitions.locate(id)).watch(id);
    try {
      return outcome.get(timeout.toMillis(), MILLISECONDS);
    } catch (ExecutionException e) {
      return MillraceException.await(outcome);
    } finally {
      outcome.cancel(false);
    }
  }

  /**
   * Cancels an unfinished job, and interrupts its handler if it is running. False for any other.
   */
  public boolean cancel(String id) {
    return changes("JOB.CANCEL", id, UnaryOperator.identity());
  }

  /**
   * Runs a finished job again, with all its attempts, and not before its time if it never ran.
   * False for any other, and while another job has its deduplication key.
   */
  public boolean retry(String id) {
    return changes("JOB.RETRY", id, UnaryOperator.identity());
  }

  /** Ends a delayed job's delay. False for any other. */
  public boolean promote(String id) {
    return changes("JOB.PROMOTE", id, UnaryOperator.identity());
  }

  /** Deletes a job. False if it is active or unknown. */
  public boolean remove(String id) {
    return changes("JOB.REMOVE", id, UnaryOperator.identity());
  }

  /** False if the job is active, completed or unknown. */
  public boolean changePriority(String id, int priority) {
    return changes("JOB.UPDATE", id, update -> update.add("PRIORITY").add(priority));
  }

  /** Holds the job back for this long from now. False if it is active, finished or unknown. */
  public boolean changeDelay(String id, Duration delay) {
    return changes("JOB.UPDATE", id, update -> update.add("DELAY").add(delay));
  }

  /** False if the job is active, completed or unknown. */
  public boolean changePayload(String id, T payload) {
    return changes("JOB.UPDATE", id, update -> update.add("PAYLOAD").add(codec.write(payload)));
  }

  /** Begins to describe a worker that handles one job at a time on each of its threads. */
  public WorkerBuilder<T> worker(JobHandler<T> handler) {
    return batchWorker(1, jobs -> handler.handle(jobs.get(0)));
  }

  /** As {@link #worker}, for a handler that takes up to so many jobs. It never waits for more. */
  public WorkerBuilder<T> batchWorker(int maxBatchSize, BatchHandler<T> handler) {
    return new WorkerBuilder<>(this, maxBatchSize, handler);
  }

  /** Begins to describe a listener. */
  public QueueEvents.Builder events() {
    return new QueueEvents.Builder(client, name, partitions.keys);
  }

  public Schedules<T> schedules() {
    return new Schedules<>(this);
  }

  /** Pausing, limits, and changes to many jobs at once. */
  public QueueAdmin admin() {
    return new QueueAdmin(this);
  }

  Response call(Request request) {
    return client.transport.call(request);
  }

  private String store(Outbox outbox, T payload, JobOptions options) {
    return OutboxWrites.add(outbox, partitions, codec.write(payload), options);
  }

  private Response sendAndWait(T payload, JobOptions options, boolean withStatus) {
    byte[] bytes = codec.write(payload);
    if (options.placement() != null) {
      partitions.awaitOutbox();
    }
    deferredAdds.awaitSent();
    return partitions.addJob(partitions.choose(options), bytes, options, withStatus);
  }

  private CompletableFuture<Response> sendAsync(T payload, JobOptions options, boolean withStatus) {
    byte[] bytes = codec.write(payload);
    return deferredAdds.submit(
        () -> partitions.sendJob(partitions.choose(options), bytes, options, withStatus));
  }

  private static String idIn(Response reply, JobOptions options) {
    if (reply.isNil()) {
      String id = Threads.printable(String.valueOf(options.replacedId()));
      throw new IllegalStateException("the job " + id + " is running, so it was not replaced");
    }
    return reply.text();
  }

  /** In a transaction it returns true, since the change is made only after the commit. */
  private boolean changes(String command, String id, UnaryOperator<Request> arguments) {
    Outbox outbox = client.outbox.get();
    if (outbox != null && outbox.isInTransaction()) {
      OutboxWrites.change(
          outbox, partitions, id, key -> arguments.apply(new Request(command).add(key).add(id)));
      return true;
    }
    if (outbox != null) {
      // Otherwise a job that is still in the outbox would escape its cancellation.
      partitions.possibleKeys(id).forEach(outbox::awaitAll);
    }
    return call(arguments.apply(onJob(command, id))).number() == 1;
  }

  private Request onJob(String command, String id) {
    return new Request(command).add(partitions.locate(id)).add(id);
  }

  private static Request listing(String key, JobState state) {
    return new Request("JOB.LIST").add(key).add(state.toString());
  }

  private Page<JobDetails<T>> page(long offset, int count, Function<String, Request> listing) {
    return Page.of(this, offset, count, listing, map -> new JobDetails<>(this, map));
  }
}
