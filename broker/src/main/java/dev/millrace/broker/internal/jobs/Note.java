package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.List;
import java.util.stream.Stream;

/**
 * Job ids remembered under a key until a time: the job that has claimed a deduplication key, or the
 * jobs of a holder's latest take, with its serial.
 */
final class Note extends Dated {
  private static final int OBJECT_BYTES = Heap.objectBytes(96);

  final List<byte[]> jobIds;
  final long serial;

  Note(byte[] key, long untilMillis, long serial, List<byte[]> jobIds) {
    super(key, untilMillis);
    this.serial = serial;
    this.jobIds = jobIds;
  }

  @Override
  long heapBytes() {
    long bytes = OBJECT_BYTES + Fields.heapBytes(key());
    for (byte[] id : jobIds) {
      bytes += Heap.REFERENCE_BYTES + Fields.heapBytes(id);
    }
    return bytes;
  }

  @Override
  void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putLong(serial).putLong(jobIds.size());
    jobIds.forEach(out::putBytes);
  }

  static Note read(EffectReader in) {
    return new Note(
        in.getBytes(),
        in.getLong(),
        in.getLong(),
        Stream.generate(in::getBytes).limit(in.getInt()).toList());
  }
}
