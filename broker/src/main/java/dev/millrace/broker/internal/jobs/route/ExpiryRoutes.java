package dev.millrace.broker.internal.jobs.route;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobOptions;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.ExpiryRouter;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Metadata;
import dev.millrace.broker.internal.keyspace.Quarantine;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns expiring keys into jobs, in the step that deletes them. No cause makes it refuse a key. */
public final class ExpiryRoutes implements ExpiryRouter {
  /** Every expiring key is matched against each route of its database. */
  public static final int MAX_ROUTES = 1000;

  private static final Event KEPT = new Event(NotifyFlag.GENERIC, "rename_to");

  private final Jobs jobs;
  private final Predicate<byte[]> isServed;
  private final Metadata metadata;
  private final Quarantine quarantine;
  private final List<List<ExpiryRoute>> byDatabase = new ArrayList<>();
  private final OutboxIds outboxIds = new OutboxIds();
  private @Nullable JsonFactory json;

  /**
   * @param isServed whether a key belongs here, and not on another shard
   */
  public ExpiryRoutes(Jobs jobs, Keyspace keyspace, Predicate<byte[]> isServed) {
    this.jobs = jobs;
    this.isServed = isServed;
    this.metadata = keyspace.metadata();
    this.quarantine = keyspace.quarantine();
    reload();
    keyspace.routeExpiries(this);
  }

  /** In the order in which they are tried. */
  public List<ExpiryRoute> list(Database db) {
    return list(db.index());
  }

  private List<ExpiryRoute> list(int database) {
    while (byDatabase.size() <= database) {
      byDatabase.add(load(byDatabase.size()));
    }
    return byDatabase.get(database);
  }

  public void set(Database db, ExpiryRoute route) {
    String name = Bytes.text(route.name());
    if (list(db).size() >= MAX_ROUTES && !metadata.section(section(db.index())).containsKey(name)) {
      throw new ErrorReply("ERR a database has at most " + MAX_ROUTES + " expiry routes");
    }
    metadata.put(section(db.index()), name, route.toBytes());
    reload(db.index());
  }

  public boolean delete(Database db, byte[] name) {
    boolean present = metadata.section(section(db.index())).containsKey(Bytes.text(name));
    metadata.remove(section(db.index()), Bytes.text(name));
    reload(db.index());
    return present;
  }

  @Override
  public void replaceAll(int database, List<byte[]> routes) {
    List.copyOf(metadata.section(section(database)).keySet())
        .forEach(name -> metadata.remove(section(database), name));
    routes.forEach(route -> restore(metadata, database, route));
    reload(database);
  }

  /** The databases that may have keys or routes. One with routes alone need not exist yet. */
  public static int databaseCount(Keyspace keyspace, Settings settings) {
    return Math.max(keyspace.databaseCount(), settings.databases());
  }

  /** A database's routes in their stored form. */
  public static List<byte[]> export(Metadata metadata, int database) {
    return List.copyOf(metadata.section(section(database)).values());
  }

  /** Stores a route that {@link #export} gave. It takes effect at the next {@link #reload}. */
  public static void restore(Metadata metadata, int database, byte[] route) {
    metadata.put(section(database), Bytes.text(ExpiryRoute.fromBytes(route).name()), route);
  }

  /** Reads the routes from the stored state again, those of further databases as they are used. */
  public void reload() {
    byDatabase.clear();
    for (int database = 0; database < Keyspace.FIRST_DATABASES; database++) {
      byDatabase.add(load(database));
    }
  }

  private void reload(int database) {
    if (database < byDatabase.size()) {
      byDatabase.set(database, load(database));
    }
  }

  private List<ExpiryRoute> load(int database) {
    List<ExpiryRoute> routes = new ArrayList<>();
    quarantine.attemptEach(
        "database " + database + "'s expiry route",
        metadata.section(section(database)),
        (name, stored) -> routes.add(ExpiryRoute.fromBytes(stored)));
    return List.copyOf(routes);
  }

  @Override
  public boolean routes(int database, byte[] key) {
    return find(database, key) != null;
  }

  private @Nullable ExpiryRoute find(int database, byte[] key) {
    for (ExpiryRoute route : list(database)) {
      if (Glob.matches(route.pattern(), key)) {
        return route;
      }
    }
    return null;
  }

  @Override
  public byte[] placeFor(Database db, byte[] key) {
    return destinationsOf(db, key)
        .firstUsable(Bytes.text(key) + ":expired", name -> !db.contains(name));
  }

  @Override
  public void route(Database db, byte[] key, Value value, byte @Nullable [] keptAt) {
    ExpiryRoute route = requireNonNull(find(db.index(), key));
    Destinations destinations = destinationsOf(db, key);
    byte[] payload;
    byte[] queue = route.queue();
    if (value instanceof StringValue string) {
      payload = string.toBytes();
      byte[] chosen = route.conditions().isEmpty() ? queue : route.choose(json(), payload);
      queue = destinations.mayTakeJobs(chosen) ? chosen : queue;
    } else if (keptAt != null) {
      payload = keptAt;
      db.announce(keptAt, Event.NEW);
      db.announce(keptAt, KEPT);
    } else {
      payload = placeFor(db, key);
      db.store(payload, value.fork(), KEPT);
    }
    NewJob job = new NewJob(payload, new JobOptions());
    job.options.name = key;
    destinations.add(queue, job);
  }

  @Override
  public void deliverOutboxes(Database db, Runnable afterEachJob) {
    Destinations destinations = new Destinations(jobs, db, outboxIds, key -> true);
    for (byte[] outbox : Destinations.outboxes(db)) {
      for (JobState state : List.of(JobState.ACTIVE, JobState.DELAYED, JobState.WAITING)) {
        for (int rank = 0; rank < jobs.read(db, outbox).count(state); rank++) {
          destinations.add(
              Destinations.addresseeOf(outbox), copyOf(jobs.read(db, outbox).at(state, rank)));
          afterEachJob.run();
        }
      }
      db.deleteAndAnnounce(outbox);
    }
  }

  private static NewJob copyOf(Job routed) {
    byte[] packed = routed.packed();
    NewJob job =
        new NewJob(
            Arrays.copyOfRange(packed, routed.payloadOffset(), packed.length), new JobOptions());
    job.id = routed.key();
    job.options.name = routed.options().name;
    return job;
  }

  private Destinations destinationsOf(Database db, byte[] key) {
    // The key's own slot always counts, so that there is a place even while every slot is leaving.
    return new Destinations(
        jobs,
        db,
        outboxIds,
        other -> isServed.test(other) || HashSlot.of(other) == HashSlot.of(key));
  }

  /** Made on first use, so that a broker without routes loads no JSON class. */
  private JsonFactory json() {
    if (json == null) {
      json = new JsonFactory();
    }
    return json;
  }

  private static String section(int database) {
    return "expiry-routes:" + database;
  }
}
