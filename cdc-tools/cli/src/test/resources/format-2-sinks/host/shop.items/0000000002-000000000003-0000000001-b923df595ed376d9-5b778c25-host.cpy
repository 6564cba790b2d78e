      * RECFM=FB, LRECL=101, code page IBM037
       01  WL-RECORD.
         05  WL-OPERATION                     PIC X.
         05  WL-STALE                         PIC X.
         05  WL-POSITION                      PIC X(49).
         05  WL-TRANSACTION                   PIC S9(19) COMP-3.
         05  WL-COMMITTED-AT                  PIC X(26).
         05  WL-NEW.
           10  NEW-ID-IND                     PIC X.
           10  NEW-ID                         PIC S9(10) COMP-3.
         05  WL-OLD.
           10  OLD-ID-IND                     PIC X.
           10  OLD-ID                         PIC S9(10) COMP-3.
