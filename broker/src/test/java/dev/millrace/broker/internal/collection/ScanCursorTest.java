package dev.millrace.broker.internal.collection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScanCursorTest {
  private static final class Item extends Keyed {
    final int number;

    Item(int number) {
      super(Bytes.of("k" + number));
      this.number = number;
    }
  }

  private final ByteTable<Item> table = new ByteTable<>(1);

  @ParameterizedTest
  @ValueSource(ints = {100, 5000, 250_000})
  void cursorsStaySmallAndHoldWhileTheTableGrowsAndShrinks(int size) {
    IntStream.range(0, size).mapToObj(Item::new).forEach(item -> table.put(item.key(), item));
    int[] visits = new int[3 * size];
    long cursor = 0;
    long largest = 0;
    int step = 0;
    do {
      cursor = table.scan(cursor, 1 + step % 7, item -> visits[item.number]++);
      largest = Math.max(largest, cursor);
      step++;
      if (step == size / 20 || step == size / 8) {
        for (int number = size; number < visits.length; number++) {
          Item item = new Item(number);
          if (table.remove(item.key()) == null) {
            table.put(item.key(), item);
          }
        }
      }
    } while (cursor != 0);
    assertThat(IntStream.range(0, size).filter(number -> visits[number] != 1)).isEmpty();
    assertThat(largest).isLessThan(16L * size);
  }
}
