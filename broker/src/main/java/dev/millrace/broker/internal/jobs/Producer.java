package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code PRODUCER} of one command, which makes the command safe to resend: a serial that the
 * queue's {@link ProducerState} has seen changes nothing, and gets its first answer again.
 *
 * @param serial of the command's first job; each further job has the next, but a flow has only one
 * @param oldestAwaited the producer will not send a lower serial to this queue again
 * @param rememberMillis the least time for which the queue remembers the producer
 */
@SuppressWarnings("ArrayRecordComponent") // Producers are never compared.
public record Producer(byte[] name, long serial, long oldestAwaited, long rememberMillis) {
  public static final int MAX_NAME_BYTES = 100;
  public static final long MAX_SERIAL = 999_999_999_999_999_999L;

  /** Stands between the name and the serial in the id of a job that was given none. */
  static final byte SEPARATOR = ':';

  /** Those of the jobs whose serials have not run. */
  public List<NewJob> unseen(JobQueue queue, List<NewJob> batch) {
    ProducerState state = stateIn(queue);
    return IntStream.range(0, batch.size())
        .filter(index -> state == null || state.find(serial + index) == null)
        .mapToObj(batch::get)
        .toList();
  }

  /** Adds those of the jobs whose serials have not run. */
  public List<AddResult> add(OpenQueue open, List<NewJob> batch) {
    ProducerState state = stateIn(open.queue);
    List<AddResult> results = new ArrayList<>(batch.size());
    ProducerState.Range unrecorded = null;
    for (NewJob job : batch) {
      long number = serial + results.size();
      if (job.id == null) {
        job.id = idOf(number);
        job.options.hasSerialId = true;
      }
      ProducerState.Range seen = state == null ? null : state.find(number);
      if (seen != null) {
        results.add(new AddResult(seen.rivalId() == null ? job.id : seen.rivalId(), seen.status()));
        continue;
      }
      AddResult result = JobAdder.add(open, job);
      results.add(result);
      byte[] rivalId = Arrays.equals(result.id(), job.id) ? null : result.id();
      ProducerState.Range range = new ProducerState.Range(number, number, result.status(), rivalId);
      if (unrecorded != null && unrecorded.isContinuedBy(range)) {
        unrecorded = unrecorded.through(range);
      } else {
        recordSerials(open, unrecorded);
        unrecorded = range;
      }
    }
    recordSerials(open, unrecorded);
    return results;
  }

  /** Adds the flow unless its serial has run. The root's queue remembers the serial. */
  public List<AddResult> addFlow(
      Jobs jobs, Database db, List<Flows.Member> members, boolean overLimit) {
    byte[] rootQueue = members.get(0).queue();
    ProducerState state = stateIn(db.lookup(rootQueue, JobQueue.TYPE));
    ProducerState.Range seen = state == null ? null : state.find(serial);
    List<AddResult> refused = Flows.answer(members, AddStatus.EXISTS);
    for (int i = 0; i < members.size(); i++) {
      NewJob job = members.get(i).job();
      if (job.id == null) {
        job.id = i == 0 ? idOf(serial) : Bytes.of(Bytes.text(idOf(serial)) + "." + (i + 1));
      }
    }
    AddStatus status;
    if (seen == null) {
      status = jobs.flows.add(db, members, overLimit).get(0).status();
      recordSerials(
          jobs.openOrCreate(db, rootQueue), new ProducerState.Range(serial, serial, status, null));
    } else {
      status = seen.status();
    }
    return status == AddStatus.ADDED ? Flows.answer(members, status) : refused;
  }

  private @Nullable ProducerState stateIn(@Nullable JobQueue queue) {
    ProducerState state = queue == null ? null : queue.producers.get(name);
    // The queue has forgotten whether this serial ran. Running it could add a job twice, and
    // replying with an id could hide that the job was never added.
    if (state != null && serial < state.oldestAwaited) {
      throw new ErrorReply(
          "STALE the producer has said that it awaits no serial below " + state.oldestAwaited);
    }
    return state;
  }

  private void recordSerials(OpenQueue open, ProducerState.@Nullable Range range) {
    if (range != null) {
      long untilMillis =
          open.nowMillis + Math.max(rememberMillis, open.queue.get(QueueSetting.RESEND_WINDOW));
      open.queue.recordSerials(new ProducerState.Update(name, untilMillis, oldestAwaited, range));
    }
  }

  private byte[] idOf(long number) {
    byte[] digits = Longs.format(number);
    byte[] id = Arrays.copyOf(name, name.length + 1 + digits.length);
    id[name.length] = SEPARATOR;
    System.arraycopy(digits, 0, id, name.length + 1, digits.length);
    return id;
  }
}
