package org.springframework.samples;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spring.WakelineListener;

/** An application's listener in a package like that of Spring's PetClinic sample. */
public class PetListener {
    @WakelineListener("public.pets")
    void changed(RowEvent<Row> event) {}
}
