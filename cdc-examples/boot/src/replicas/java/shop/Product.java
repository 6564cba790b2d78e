package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity(name = "products")
class Product {
    @Id
    long id;

    String name;
}
