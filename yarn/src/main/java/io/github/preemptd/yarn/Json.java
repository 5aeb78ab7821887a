package io.github.preemptd.yarn;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** Writes YARN's values as a snapshot spells them. */
final class Json implements Closeable {
  private static final JsonFactory FACTORY = new JsonFactory();
  /** A cap's name joins three names, and the service takes 512 bytes. */
  private static final int MOST_NAME_BYTES = 160;
  /** Where the digits of the seconds are in 2026-01-01T10:00:12.345Z, from the last. */
  private static final int[] SECOND_DIGITS = {22, 21, 20, 18, 17};

  final JsonGenerator out;
  /** The resources that the scheduler counts, in the order in which a Resource has them. */
  final String[] resources;
  private final Map<Long, char[]> minutes = new HashMap<>();

  Json(OutputStream stream, ResourceCalculator calculator) throws IOException {
    out = FACTORY.createGenerator(stream);
    // Under the default calculator YARN hands out more cores than a node has.
    int counted =
        calculator instanceof DefaultResourceCalculator ? 1 : ResourceUtils.getNumberOfCountableResourceTypes();
    resources = Arrays.stream(ResourceUtils.getResourceTypesArray()).limit(counted)
        .map(ResourceInformation::getName).toArray(String[]::new);
  }

  /** Users choose their own names and those of dynamic queues, and one bad name would refuse the whole snapshot. */
  static String name(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    return bytes.length <= MOST_NAME_BYTES && text.indexOf(0) < 0 ? text : UUID.nameUUIDFromBytes(bytes).toString();
  }

  long[] amounts(Resource resource) {
    ResourceInformation[] all = resource.getResources();
    long[] amounts = new long[resources.length];
    for (int i = 0; i < amounts.length && i < all.length; i++) {
      amounts[i] = all[i].getValue();
    }
    return amounts;
  }

  void size(String field, Resource size) throws IOException {
    size(field, amounts(size));
  }

  /** Leaves out what is 0. */
  void size(String field, long[] amounts) throws IOException {
    out.writeObjectFieldStart(field);
    for (int i = 0; i < amounts.length; i++) {
      if (amounts[i] > 0) {
        out.writeNumberField(resources[i], amounts[i]);
      }
    }
    out.writeEndObject();
  }

  /** Names every resource, since one that a limit leaves out is unlimited. */
  void limit(String field, long[] amounts) throws IOException {
    out.writeObjectFieldStart(field);
    for (int i = 0; i < amounts.length; i++) {
      out.writeNumberField(resources[i], Math.max(amounts[i], 0));
    }
    out.writeEndObject();
  }

  /** Leaves out a time that YARN does not know. */
  void time(String field, long millis) throws IOException {
    if (millis > 0) {
      // Formatting each container's time in full would cost more than all the rest of it.
      char[] text = minutes.computeIfAbsent(millis / 60_000,
          minute -> Instant.ofEpochMilli(minute * 60_000 + 1).toString().toCharArray());
      int rest = (int) (millis % 60_000);
      for (int at : SECOND_DIGITS) {
        text[at] = (char) ('0' + rest % 10);
        rest /= 10;
      }
      out.writeFieldName(field);
      out.writeString(text, 0, text.length);
    }
  }

  void flag(String field, boolean isSet) throws IOException {
    if (isSet) {
      out.writeBooleanField(field, true);
    }
  }

  void texts(String field, Collection<?> texts) throws IOException {
    out.writeArrayFieldStart(field);
    for (Object text : texts) {
      out.writeString(text.toString());
    }
    out.writeEndArray();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
