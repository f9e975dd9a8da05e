package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.internal.outbox.Outbox;
import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.internal.worker.HandlerLoop;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** The keys that hold a queue's jobs, and which job goes to which. A plain queue has one. */
final class Partitions {
  /** The broker makes these keys. {@code PartitionRulesTest} checks that both read them alike. */
  private static final Pattern KEY = Pattern.compile("([^{]+)#\\d{1,3}\\{\\d+}");

  /** An id from {@link #newId}, alone or with a serial. The broker gives the mark no meaning. */
  private static final Pattern MARKED_ID = Pattern.compile("#(\\d{1,3})(:\\d+)?$");

  private static final long SLOW_MILLIS = 250;

  final PartitionKeys keys;

  /** A command that shows whether a partition answers. */
  private record Sample(CompletableFuture<Response> reply, long sinceNanos) {}

  private final JobClient client;
  private final boolean sharded;
  private final AtomicInteger turn = new AtomicInteger(ThreadLocalRandom.current().nextInt());

  /** One for each partition, once the keys are known. */
  private volatile AtomicReferenceArray<@Nullable Sample> samples = new AtomicReferenceArray<>(0);

  private Partitions(JobClient client, PartitionKeys keys, boolean sharded) {
    this.client = client;
    this.keys = keys;
    this.sharded = sharded;
    keys.whenKnown(known -> samples = new AtomicReferenceArray<>(known.size()));
  }

  static Partitions plain(JobClient client, String name) {
    return new Partitions(client, PartitionKeys.of(List.of(name)), false);
  }

  /** Asks the broker. A queue that does not exist is plain. */
  static Partitions find(JobClient client, String name) {
    List<String> keys = keysOf(client, name);
    return keys.isEmpty() ? plain(client, name) : listed(client, keys);
  }

  static Partitions require(JobClient client, String name) {
    return sharded(
        client,
        () -> {
          List<String> keys = keysOf(client, name);
          if (keys.isEmpty()) {
            throw new IllegalStateException(
                "there is no sharded queue "
                    + Threads.printable(name)
                    + "; create it with a count of partitions");
          }
          return keys;
        });
  }

  static Partitions findOrCreate(JobClient client, String name, int count) {
    return sharded(
        client,
        () -> {
          List<String> keys = keysOf(client, name);
          if (keys.isEmpty() || keys.size() != count) {
            keys = askForKeys(client, new Request("QUEUE.SHARD").add(name).add(count));
            listed(client, keys).createKeys();
          }
          return keys;
        });
  }

  /** Asks at once if it can, so that a mistake shows where it was made. */
  private static Partitions sharded(JobClient client, Supplier<List<String>> lookUp) {
    return client.transport.isConnected()
        ? listed(client, lookUp.get())
        : new Partitions(client, new PartitionKeys(lookUp), true);
  }

  private static Partitions listed(JobClient client, List<String> keys) {
    return new Partitions(client, PartitionKeys.of(keys), true);
  }

  private static List<String> keysOf(JobClient client, String name) {
    return askForKeys(client, new Request("QUEUE.PARTITIONS").add(name));
  }

  private static List<String> askForKeys(JobClient client, Request request) {
    return client.transport.call(request).items().stream().map(Response::text).toList();
  }

  /** The name of the queue that a key holds all or part of. */
  static String queueOf(String key) {
    Matcher partition = KEY.matcher(key);
    return partition.matches() ? partition.group(1) : key;
  }

  boolean isSharded() {
    return sharded;
  }

  int count() {
    return keys.get().size();
  }

  /**
   * Creates each partition's key, since an expiry route finds a shard's own partitions by their
   * keys.
   */
  void createKeys() {
    callEach("QUEUE.CONFIG");
  }

  /** The partition of a group key, a deduplication key, an id or a schedule's name. */
  int of(String text) {
    CRC32 checksum = new CRC32();
    checksum.update(text.getBytes(UTF_8));
    return (int) (checksum.getValue() % count());
  }

  /** Where a job goes. To replace a job of a sharded queue, it waits to learn where that is. */
  int choose(JobOptions options) {
    String replacedId = count() == 1 ? null : options.replacedId();
    String home = replacedId == null ? null : search(replacedId).orElse(null);
    if (home == null) {
      return choose(options.placement());
    }
    int partition = keys.get().indexOf(home);
    if (options.hasKey() && choose(options.placement()) != partition) {
      throw new IllegalArgumentException(
          "the job "
              + Threads.printable(String.valueOf(replacedId))
              + " cannot move to the partition of its new group or deduplication key;"
              + " remove it, and add a job with another id");
    }
    return partition;
  }

  /** Where a new job goes. Jobs with no placement go to each answering partition in turn. */
  int choose(@Nullable String placement) {
    if (count() == 1) {
      return 0;
    }
    if (placement != null) {
      return of(placement);
    }
    int partition = 0;
    for (int tries = 0; tries < count(); tries++) {
      partition = Math.floorMod(turn.getAndIncrement(), count());
      if (answers(partition)) {
        break;
      }
    }
    return partition;
  }

  /**
   * A new id or producer's name. A producer's ids begin with its name, so all say where they are.
   */
  String newId(int partition) {
    return sharded ? client.ids.next() + "#" + partition : client.ids.next();
  }

  Request request(String command, int partition) {
    return new Request(command).add(keys.get().get(partition));
  }

  /**
   * Adds a job and waits for the reply. Over a network, it may leave with those of other threads.
   */
  Response addJob(int partition, byte[] payload, JobOptions options, boolean withStatus) {
    // A handler's add has options that apply to a whole command.
    boolean isPlain = !HandlerLoop.isHandlerThread();
    if (isPlain && client.transport.resends() && AddCombiner.takes(payload, options)) {
      return client.combiner.add(this, partition, payload, options, withStatus);
    }
    return isPlain && !needsSerials()
        ? client.transport.call(addRequest(partition, payload, options, withStatus))
        : MillraceException.await(sendJob(partition, payload, options, withStatus));
  }

  private boolean needsSerials() {
    return sharded || client.transport.resends();
  }

  CompletableFuture<Response> sendJob(
      int partition, byte[] payload, JobOptions options, boolean withStatus) {
    return sendJobs(partition, addRequest(partition, payload, options, withStatus), 1);
  }

  Request addRequest(int partition, byte[] payload, JobOptions options, boolean withStatus) {
    Request request = request("JOB.ADD", partition).add(payload);
    options.writeTo(request);
    return withStatus ? request.add("WITHSTATUS") : request;
  }

  /**
   * Sends new jobs so that they are added once.
   *
   * @param serials one for each job, or one for a whole flow
   */
  CompletableFuture<Response> sendJobs(int partition, Request request, int serials) {
    if (HandlerLoop.isHandlerOf(keys.get().get(partition))) {
      // If its own handlers were refused, a full queue could never drain.
      request.add("OVERLIMIT");
    }
    return needsSerials()
        ? issueSerials(partition, serials).send(request, marked -> send(partition, marked))
        : client.sendJobs(request);
  }

  Producers.Ticket issueSerials(int partition, int count) {
    return client.producers.issue(keys.get().get(partition), count, () -> newId(partition));
  }

  /** Sends jobs that have their serials, and notes whether their partition answers. */
  CompletableFuture<Response> send(int partition, Request request) {
    CompletableFuture<Response> reply = client.sendJobs(request);
    if (sharded) {
      Sample sample = samples.get(partition);
      if (sample == null || sample.reply.isDone()) {
        samples.set(partition, new Sample(reply, System.nanoTime()));
      }
    }
    return reply;
  }

  List<Response> callEach(String command) {
    return callEach(key -> new Request(command).add(key));
  }

  /** Calls all partitions at once. If one fails, the others may still have been changed. */
  List<Response> callEach(Function<String, Request> requestForKey) {
    List<CompletableFuture<Response>> replies =
        keys.get().stream().map(requestForKey).map(client.transport::send).toList();
    return replies.stream().map(MillraceException::await).toList();
  }

  /** The keys that may have a job with this id, as far as the id itself shows. */
  List<String> possibleKeys(String id) {
    return MARKED_ID.matcher(id).find() ? List.of(likelyKey(id)) : keys.get();
  }

  /** Keeps a call from overtaking the adds that this process has committed to an outbox. */
  void awaitOutbox() {
    Outbox outbox = client.outbox.get();
    if (outbox != null) {
      keys.get().forEach(outbox::awaitOwn);
    }
  }

  /** The key that knows this job, or any if none does. */
  String locate(String id) {
    awaitOutbox();
    return count() == 1 ? keys.get().get(0) : search(id).orElseGet(() -> likelyKey(id));
  }

  /** The key that knows this job. A silent partition does not delay finding a job in another. */
  private Optional<String> search(String id) {
    String likely = likelyKey(id);
    if (MillraceException.await(
        knows(likely, id).completeOnTimeout(false, SLOW_MILLIS, MILLISECONDS))) {
      return Optional.of(likely);
    }
    CompletableFuture<Optional<String>> found = new CompletableFuture<>();
    CompletableFuture<?>[] searches =
        keys.get().stream()
            .map(
                key -> knows(key, id).thenApply(known -> known && found.complete(Optional.of(key))))
            .toArray(CompletableFuture<?>[]::new);
    MillraceException.await(CompletableFuture.anyOf(found, CompletableFuture.allOf(searches)));
    return found.getNow(Optional.empty());
  }

  private String likelyKey(String id) {
    Matcher mark = MARKED_ID.matcher(id);
    return keys.get().get(mark.find() ? Integer.parseInt(mark.group(1)) % count() : of(id));
  }

  private CompletableFuture<Boolean> knows(String key, String id) {
    // Unlike JOB.GET, this also knows a job that has just been trimmed.
    return client
        .transport
        .send(new Request("JOB.AWAIT").add(key).add(id))
        .thenApply(end -> end.isNil() || !end.item(0).text().equals("unknown"));
  }

  private boolean answers(int partition) {
    Sample sample = samples.get(partition);
    if (sample == null) {
      return true;
    }
    if (sample.reply.isCompletedExceptionally()) {
      // A silent partition gets no jobs, so only a probe can show that it answers again.
      CompletableFuture<Response> probe = client.transport.send(request("QUEUE.COUNTS", partition));
      sample = new Sample(probe, sample.sinceNanos);
      samples.set(partition, sample);
    }
    return sample.reply.isDone()
        || System.nanoTime() - sample.sinceNanos < MILLISECONDS.toNanos(SLOW_MILLIS);
  }
}
