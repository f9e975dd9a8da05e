package dev.millrace.cluster.move;

import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.cluster.catalog.Json;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;

/**
 * A shard's part in mending the slots after a recovery. A survivor may lack the end of a move that
 * the other shard has finished, so that both serve its slots, or neither does.
 */
public final class SlotRepair {
  /** Has an {@link Order}, or nothing to only ask. Answered with {@link Holdings}. */
  public static final String CALL = "repair-slots";

  /**
   * What a shard has, as bitmaps.
   *
   * @param deciding whether it is the source of an attempt that has not ended
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Holdings(byte[] held, byte[] incoming, boolean deciding) {}

  /** Has a shard serve exactly the wanted slots, provided that it still has what it told. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Order(Holdings told, byte[] wanted) {}

  private SlotRepair() {}

  static byte[] answer(LocalShard shard, byte[] request) {
    Order order = request.length == 0 ? null : Json.read(request, Order.class);
    return Json.write(
        shard.steps.callCommitted(
            () -> {
              if (order != null
                  && Arrays.equals(Json.write(order.told()), Json.write(holdingsOf(shard)))) {
                carryOut(shard, order);
              }
              return holdingsOf(shard);
            }));
  }

  private static void carryOut(LocalShard shard, Order order) {
    BitSet wanted = BitSet.valueOf(order.wanted());
    BitSet held = BitSet.valueOf(order.told().held());
    // A copy that was cut short may hold half a key, so it is never served.
    shard.drop(BitSet.valueOf(order.told().incoming()));
    BitSet unwanted = (BitSet) held.clone();
    unwanted.andNot(wanted);
    shard.drop(unwanted);
    // A slot whose old keys are still being deleted waits for the next order.
    wanted.andNot(held);
    wanted.andNot(shard.ledger.leftovers());
    shard.serve(wanted);
  }

  private static Holdings holdingsOf(LocalShard shard) {
    BitSet incoming = new BitSet();
    for (Map.Entry<Standing, BitSet> some : shard.slots.all().entrySet()) {
      if (some.getKey().state() == State.INCOMING) {
        incoming.or(some.getValue());
      }
    }
    BitSet held = shard.slots.held();
    held.or(shard.slotsWith(Standing.IMPORTING));
    return new Holdings(
        held.toByteArray(), incoming.toByteArray(), shard.ledger.openAttempt() != null);
  }
}
