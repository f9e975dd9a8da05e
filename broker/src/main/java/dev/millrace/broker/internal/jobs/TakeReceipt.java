package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.util.List;
import java.util.stream.Stream;

/**
 * The serial and the jobs of a holder's latest take, keyed by the holder's name. If the take is
 * resent, it gets the same jobs again.
 */
final class TakeReceipt extends DeadlineEntry {
  private static final int OBJECT_BYTES = Heap.objectBytes(96);

  final List<byte[]> jobIds;
  final long serial;

  TakeReceipt(byte[] key, long untilMillis, long serial, List<byte[]> jobIds) {
    super(key, untilMillis);
    this.serial = serial;
    this.jobIds = jobIds;
  }

  @Override
  public long heapBytes() {
    long bytes = OBJECT_BYTES + Fields.heapBytes(key());
    for (byte[] id : jobIds) {
      bytes += Heap.REFERENCE_BYTES + Fields.heapBytes(id);
    }
    return bytes;
  }

  @Override
  public void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putLong(serial).putLong(jobIds.size());
    jobIds.forEach(out::putBytes);
  }

  static TakeReceipt read(EffectReader in) {
    return new TakeReceipt(
        in.getBytes(),
        in.getLong(),
        in.getLong(),
        Stream.generate(in::getBytes).limit(in.getInt()).toList());
  }
}
