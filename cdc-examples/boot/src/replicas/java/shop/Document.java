package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.UUID;

/** Stands for one push of an order to a search index. */
@Entity(name = "documents")
class Document {
    @Id
    String id = UUID.randomUUID().toString();

    long orderId;
    long lineCount;
}
