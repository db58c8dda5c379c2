"""Choose the covariates for Chronos-2. It needs `pip install chronos-forecasting`, and downloads the model."""

from chronos import BaseChronosPipeline
from sales import NOISE, sales

import tsselect

HORIZON = 14
frame, offered = sales(), ["promotion", *NOISE[:8]]
start = frame.ds.unique()[-HORIZON]
history, future = (
    frame.loc[rows, ["unique_id", "ds", "y", *offered]] for rows in (frame.ds < start, frame.ds >= start)
)

worth = tsselect.input_value(history, tsselect.FeatureSearch(HORIZON, known_future=offered))
chosen = list(worth.index[(worth.verdict == "helps") | (worth.together_verdict == "helps")])

chronos = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
for name, columns in {"none": [], "all": offered, "chosen": chosen}.items():
    keys = ["unique_id", "ds", *columns]
    options = {"id_column": "unique_id", "timestamp_column": "ds", "target": "y", "prediction_length": HORIZON}
    forecast = chronos.predict_df(history[[*keys, "y"]], future[keys] if columns else None, **options).merge(future)
    print(f"{name}: {len(columns)} covariates, MAE {(forecast.predictions - forecast.y).abs().mean():.2f}")
