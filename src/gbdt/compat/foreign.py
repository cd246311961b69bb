"""XGBoost's and scikit-learn's names. They are refused, with what does their job here.

The nearest spelling would mislead: that of the metric `f1` is `l1`.
"""

import re

WEIGH = "give the Dataset a weight for each row, or give GBDTClassifier a class_weight"
OWN_METRIC = "write it as a function, and pass that as feval (eval_metric in an estimator's fit)"
OWN_OBJECTIVE = "pass a function that returns its gradients and Hessians as the objective"

# For each kind of word: names, separated by spaces, and the advice for them.
ADVICE = {
    "parameter": {
        "gamma min_split_loss": "use min_gain_to_split, with the same value",
        "min_impurity_decrease": "use min_gain_to_split, which is a total over the rows rather than a mean",
        "silent": "use verbosity=-1",
        "verbose_eval": "use the log_evaluation callback",
        "class_weight": WEIGH,
        "sample_weight": "give it to the Dataset as weight, or to an estimator's fit",
        "eval_metric scoring": "use metric",
        "max_samples bootstrap": "use bagging_fraction, the share of the rows for each tree",
        "feature_types": "use categorical_feature",
        "ccp_alpha": "trees are not pruned afterwards, but min_gain_to_split stops weak splits",
        "predictor validate_parameters oob_score": "leave it out",
        "feature_weights multi_strategy max_cached_hist_node": "it has no equivalent here",
        "booster": "use boosting",
        "base_score base_margin init": "give the Dataset an init_score, or set boost_from_average",
        "colsample_bylevel max_features": "use feature_fraction_bynode, the share of the features for each node",
        "min_samples_split": "use min_data_in_leaf, which limits the children rather than the parent",
        "min_weight_fraction_leaf": "use min_sum_hessian_in_leaf, which is a total rather than a share",
        "quantile quantile_alpha huber_slope": "use alpha",
        "tol": "use early_stopping_min_delta",
        "validation_fraction": "split the rows yourself, and pass valid_sets (eval_set in an estimator's fit)",
        "warm_start": "pass the earlier model as init_model",
        "sampling_method": "use data_sample_strategy",
        "sample_type": "use uniform_drop",
        "normalize_type": "use xgboost_dart_mode",
        "missing": "write missing values as NaN, or set zero_as_missing",
        "enable_categorical": "leave it out, since text and category columns are always categorical",
        "tree_method updater": "leave it out, since splits always come from histograms; max_bin sets how fine",
        "criterion": "leave it out, since the gain follows from the objective",
        "use_label_encoder": "leave it out, since GBDTClassifier takes labels of any type",
        "interaction_cst": "leave it out, since interaction constraints are not supported",
        "num_parallel_tree": "leave it out, since random forests are not supported",
    },
    "objective": {
        "reg:squarederror reg:linear squared_error": "use 'regression'",
        "reg:absoluteerror absolute_error": "use 'regression_l1'",
        "reg:pseudohubererror": "use 'huber'",
        "reg:quantileerror": "use 'quantile'",
        "count:poisson": "use 'poisson'",
        "reg:gamma": "use 'gamma'",
        "reg:tweedie": "use 'tweedie'",
        "reg:logistic": "use 'cross_entropy'",
        "binary:logistic binary:logitraw": "use 'binary'",
        "multi:softmax multi:softprob": "use 'multiclass'",
        "log_loss logloss": "use 'binary' or 'multiclass'",
        "reg:squaredlogerror": "use 'regression' on log1p of the labels",
        "binary:hinge exponential survival:cox survival:aft": OWN_OBJECTIVE,
        "rank:pairwise rank:ndcg rank:map": "its equivalent, 'lambdarank', is not supported",
    },
    "boosting": {"gbtree": "use 'gbdt'", "gblinear": "only trees are boosted here"},
    "metric": {
        "logloss log_loss neg_log_loss": "use 'binary_logloss' or 'multi_logloss'",
        "mlogloss": "use 'multi_logloss'",
        "error accuracy": "use 'binary_error' or 'multi_error', the share of wrong answers",
        "merror": "use 'multi_error'",
        "roc_auc roc_auc_ovr roc_auc_ovo": "use 'auc'",
        "aucpr pr_auc": "use 'average_precision'",
        "neg_mean_squared_error squared_error": "use 'l2'",
        "neg_root_mean_squared_error": "use 'rmse'",
        "neg_mean_absolute_error absolute_error": "use 'l1'",
        "neg_mean_absolute_percentage_error": "use 'mape'",
        "mphe": "use 'huber'",
        "poisson-nloglik": "use 'poisson'",
        "gamma-nloglik": "use 'gamma'",
        "tweedie-nloglik": "use 'tweedie'",
        "r2": f"use 'l2', which ranks models in the same order, or {OWN_METRIC}",
        "f1 f2 fbeta precision recall jaccard balanced_accuracy matthews_corrcoef max_error rmsle": OWN_METRIC,
    },
}


def refuse_foreign(kind: str, word: str) -> None:
    stem = re.sub(r"_(score|macro|micro|weighted|samples)$|@.*", "", word) if kind == "metric" else word
    for names, advice in ADVICE.get(kind, {}).items():
        if stem in names.split():
            raise ValueError(f"the {kind} {word!r} is XGBoost's or scikit-learn's: {advice}")
